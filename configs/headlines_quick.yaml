# Headlines from a minute on two CPU cores: less than one pass over the data, so nothing overfits.
extends: headlines_small
model:
  dropout: 0.0
  word_dropout: 0.0
data:
  vocabulary_size: 8000
  source_buckets: 1
training:
  steps: 2000
  label_smoothing: 0.0
  validation_examples: 500
  rouge_examples: 0
optimizer:
  learning_rate: 0.008
  warmup_steps: 50
  decay_steps: 1950
