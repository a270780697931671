# SummaRuNNer for news, from three minutes on two CPU cores.
extends: sentence_ranker_small
model:
  name: summarunner
  hidden_size: 32
  position_size: 8
