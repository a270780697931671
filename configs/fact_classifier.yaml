# Makes consistent and inconsistent claims from a corpus, and trains BERT to tell them apart.
extends: finetune_classifier
claims:
  sources: 1400
model:
  layers: 8
  frozen_layers: 2
  dropout: 0.0
data:
  max_source_length: 192
  source_buckets: 5
training:
  steps: 700
  log_every: 25
  checkpoint_every: 100
  validate_every: 175
  validation_examples: 256
optimizer:
  name: adam
  learning_rate: 0.00007
  warmup_steps: 40
  decay_steps: 660
