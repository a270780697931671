# Several-sentence summaries of news articles, from five minutes on two CPU cores.
extends: headlines_small
model:
  dropout: 0.1
  coverage: true
  coverage_from: 1500
data:
  max_source_length: 256
  max_target_length: 80
  source_buckets: 1
training:
  batch_size: 16
  steps: 2000
  validate_every: 500
  checkpoint_every: 500
  rouge_examples: 64
optimizer:
  warmup_steps: 100
  decay_steps: 1900
  final_fraction: 0.3
decoding:
  beam_size: 4
  min_length: 35
  max_length: 80
  block_ngrams: 0
