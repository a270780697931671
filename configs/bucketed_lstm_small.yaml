# The reversed-source LSTM, from two minutes on two CPU cores.
model:
  name: bucketed_lstm
  embedding_size: 128
  layers: 1
  hidden_size: 128
  attention_size: 128
  feed_size: null
  output_size: 128
  tie_embeddings: true
  initialization: scaled
  dropout: 0.1
  word_dropout: 0.1
  sampled_softmax: 1024
data:
  vocabulary_size: 12000
  lowercase: true
  max_source_length: 50
  max_target_length: 21
  source_buckets: 2
  target_buckets: 1
training:
  batch_size: 64
  steps: 10000
  validate_every: 5000
  checkpoint_every: 5000
optimizer:
  name: adamw
  learning_rate: 0.005
  weight_decay: 0.1
  beta2: 0.99
  schedule: linear
  warmup_steps: 100
  decay_steps: 9900
  decay_within_minutes: true
decoding:
  beam_size: 5
  min_length: 7
  cap_min_length: true
  max_length: 20
  block_ngrams: 1
