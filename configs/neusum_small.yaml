# NeuSum for news, from about two minutes on two CPU cores.
extends: sentence_ranker_small
model:
  name: neusum
  word_cost: 0
  extractor_size: 32
  scorer_size: 64
  rouge1_share: 0.5
  own_share: 0.3
