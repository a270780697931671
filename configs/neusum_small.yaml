# NeuSum for news, from three minutes on two CPU cores.
extends: sentence_ranker_small
model:
  name: neusum
  extractor_size: 32
  scorer_size: 64
