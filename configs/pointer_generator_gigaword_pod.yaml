# Gigaword on 16 to 64 chips: twenty epochs. Never trained; the settings are a starting point.
# Widths are multiples of 128, which a TPU needs no padding for.
extends: pointer_generator_gigaword
model:
  embedding_size: 512
  encoder_size: 512
  decoder_size: 1024
  attention_size: 512
  output_size: 512
  tie_embeddings: true
  dropout: 0.2
data:
  vocabulary_size: 51200
training:
  steps: 18600
  batch_size: 4096
  log_every: 50
  checkpoint_every: 1000
  keep_checkpoints: 3
  validate_every: 1000
  validation_examples: 16384
  rouge_examples: 1024
optimizer:
  learning_rate: 0.002
  beta2: 0.98
  weight_decay: 0.05
  clip_norm: 1.0
  warmup_steps: 1000
  decay_steps: 17600
decoding:
  batch_size: 32 # On each chip.
