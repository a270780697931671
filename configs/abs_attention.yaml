# Rush et al. 2015 on Gigaword: 15 epochs of 3.8 million pairs, and the search for DUC.
model:
  name: abs
  encoder: attention
data:
  vocabulary_size: 69000
  min_count: 5
  lowercase: true
  max_source_length: 100
  max_target_length: 30
  source_buckets: 6
training:
  batch_size: 64
  steps: 891555
  validate_every: 59437  # One epoch.
  checkpoint_every: 10000
  validation_examples: 10000
optimizer:
  name: sgd
  learning_rate: 0.05
  clip_norm: null
  halve_on_stall: true
decoding:
  beam_size: 50
  max_length: 14
  fixed_length: true
  length_penalty: none
  block_ngrams: 1
  unknown: forbid
  recombine: true
  batch_size: 8
