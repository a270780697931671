# FASum for some ten thousand news articles. For XSum, set decoding.min_length=11.
model:
  name: fasum
  width: 128
  heads: 4
  hidden_size: 512
  encoder_layers: 2
  decoder_layers: 2
  norm_first: true
  copy_context: 3
  graph_heads: 4
  graph_head_size: 16
  dropout: 0.2
  word_dropout: 0.1
  graph_dropout: 0.1
data:
  vocabulary_size: 10000
  lowercase: true
  max_source_length: 400
  max_target_length: 80
  edges_per_token: 3
  source_buckets: 1
  target_buckets: 1
training:
  batch_size: 32
  steps: 2000
  validate_every: 500
  checkpoint_every: 1000
  validation_examples: 500
  rouge_examples: 0
optimizer:
  name: adamw
  learning_rate: 0.003
  weight_decay: 0.1
  beta2: 0.98
  schedule: linear
  warmup_steps: 100
  decay_steps: 1900
decoding:
  beam_size: 4
  min_length: 35
  max_length: 80
  block_ngrams: 3
