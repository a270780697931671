# SummaRuNNer's encoder, trained to estimate each sentence's own ROUGE.
extends: summarunner
model:
  name: sentence_ranker
optimizer:
  name: adam
  learning_rate: 0.001
  beta2: 0.999
