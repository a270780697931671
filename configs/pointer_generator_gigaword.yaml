# Full-size Gigaword: ten epochs of 3.8 million pairs, at the sizes of OpenNMT's copy recipe.
model:
  embedding_size: 128
  encoder_size: 256
  decoder_size: 512
  attention_size: 512
  output_size: 512
  feed_size: null
  initialization: scaled
  dropout: 0.1
data:
  vocabulary_size: 50000
  lowercase: true
  max_source_length: 64
  max_target_length: 24
  source_buckets: 3
training:
  steps: 74000
  batch_size: 512
  label_smoothing: 0.05
  validate_every: 2000
  checkpoint_every: 2000
  validation_examples: 10000
  rouge_examples: 1000
optimizer:
  name: adamw
  learning_rate: 0.002
  beta2: 0.99
  schedule: linear
  warmup_steps: 1000
  decay_steps: 73000
decoding:
  beam_size: 10
  min_length: 4
  cap_min_length: true
  max_length: 24
  block_ngrams: 2
  batch_size: 64
