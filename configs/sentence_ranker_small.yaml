# A sentence ranker for news, from about two minutes on two CPU cores.
model:
  name: sentence_ranker
  max_sentences: 40
  max_words: 28
  embedding_size: 32
  word_size: 16
  sentence_size: 32
  features: true
  word_dropout: 0.2
  sentence_dropout: 0.1
  word_cost: 0.0025
  redundancy: mmr
data:
  vocabulary_size: 5000
training:
  batch_size: 32
  steps: 1000
  validate_every: 500
  checkpoint_every: 500
optimizer:
  name: adamw
  learning_rate: 0.005
  weight_decay: 0.1
  beta2: 0.99
  schedule: linear
  warmup_steps: 50
  decay_steps: 950
  decay_within_minutes: true
