# ABS from two minutes on two CPU cores.
model:
  name: abs
  encoder: attention
  embedding_size: 256
  hidden_size: 256
  context: 3
  layers: 1
  half_window: 1
  tie_embeddings: true
  rescale_embeddings: false
  dropout: 0.2
  word_dropout: 0.1
  sampled_softmax: 1024
data:
  vocabulary_size: 12000
  lowercase: true
  max_source_length: 50
  max_target_length: 21
  source_buckets: 1
  target_buckets: 1
training:
  batch_size: 128
  steps: 8000
  validate_every: 4000
  checkpoint_every: 4000
optimizer:
  name: adamw
  learning_rate: 0.004
  weight_decay: 0.2
  beta2: 0.99
  schedule: linear
  warmup_steps: 100
  decay_steps: 7900
  decay_within_minutes: true
decoding:
  beam_size: 10
  min_length: 7
  cap_min_length: true
  max_length: 20
  block_ngrams: 1
  unknown: source
  recombine: true
