# Three layers of 512, for ten epochs of 940,000 Gigaword pairs.
model:
  name: bucketed_lstm
  dropout: 0.2
data:
  vocabulary_size: 40000
  lowercase: true
  max_source_length: 50
  max_target_length: 20
  buckets: [[30, 10], [30, 20], [40, 10], [40, 20], [50, 20]]
training:
  batch_size: 128
  steps: 73500
optimizer:
  name: decaying_sgd
  learning_rate: 0.5
  clip_norm: 5
decoding:
  beam_size: 1
  max_length: 20
  batch_size: 128
