# CNN/Daily Mail on 16 to 64 chips: 32 epochs, the last 2,000 steps with coverage.
# Never trained; the settings are a starting point. Widths are multiples of 128.
extends: pointer_generator_cnndm
model:
  embedding_size: 256
  encoder_size: 512
  decoder_size: 512
  attention_size: 512
  output_size: 256
  feed_size: 256
  tie_embeddings: true
  initialization: scaled
  dropout: 0.2
  coverage_from: 16000
data:
  vocabulary_size: 51200
training:
  steps: 18000
  batch_size: 512
  label_smoothing: 0.05
  log_every: 50
  checkpoint_every: 500
  keep_checkpoints: 3
  validate_every: 500
  validation_examples: 4096
  rouge_examples: 512
optimizer:
  name: adamw
  learning_rate: 0.0015
  beta2: 0.98
  weight_decay: 0.05
  clip_norm: 1.0
  schedule: linear
  warmup_steps: 1000
  decay_steps: 17000
  final_fraction: 0.1 # The coverage weight is new at step 16,000, and must still be able to learn.
decoding:
  batch_size: 64 # On each chip.
