# Headlines from t5-small and ten minutes on two CPU cores.
extends: finetune
model:
  dropout: 0 # No example comes twice.
data:
  max_source_length: 64
  max_target_length: 28
training:
  batch_size: 32
  validate_every: 5000
  checkpoint_every: 5000
  validation_examples: 500
optimizer:
  learning_rate: 0.0007
  beta2: 0.98
  warmup_steps: 20
decoding:
  beam_size: 4
  min_length: 9
  max_length: 28
  length_penalty: average
  block_ngrams: 3
