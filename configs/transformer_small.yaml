# Headlines from a small Transformer with a copy head, in minutes on a CPU.
model:
  name: transformer
  width: 128
  heads: 4
  hidden_size: 512
  encoder_layers: 2
  decoder_layers: 2
  copying: true
  dropout: 0.1
  word_dropout: 0.1
data:
  vocabulary_size: 12000
  lowercase: true
  max_source_length: 50
  max_target_length: 21
training:
  batch_size: 64
  steps: 20000
  label_smoothing: 0.05
  validate_every: 2000
  checkpoint_every: 2000
optimizer:
  name: adamw
  learning_rate: 0.003
  weight_decay: 0.1
  beta2: 0.99
  schedule: linear
  warmup_steps: 200
  decay_steps: 19800
  decay_within_minutes: true
decoding:
  beam_size: 5
  min_length: 7
  cap_min_length: true
  max_length: 20
  block_ngrams: 2
