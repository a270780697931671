# Vaswani et al.'s base model with a copy head, for news articles on an accelerator.
model:
  name: transformer
  copying: true
  dropout: 0.2
data:
  vocabulary_size: 32000
  lowercase: true
  max_source_length: 512
  max_target_length: 128
training:
  batch_size: 64
  steps: 100000
  label_smoothing: 0.1
optimizer:
  name: adamw
  learning_rate: 0.0007
  weight_decay: 0.01
  beta2: 0.98
  schedule: linear
  warmup_steps: 4000
  decay_steps: 96000
decoding:
  beam_size: 4
  min_length: 35
  max_length: 120
  block_ngrams: 3
