# SummaRuNNer for news, from about two minutes on two CPU cores.
extends: sentence_ranker_small
model:
  name: summarunner
  word_cost: 0
  hidden_size: 32
  position_size: 8
