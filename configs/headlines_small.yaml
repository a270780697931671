# Headlines from ten minutes on two CPU cores.
model:
  embedding_size: 128
  encoder_size: 128
  decoder_size: 256
  attention_size: 128
  output_size: 128
  tie_embeddings: true
  initialization: scaled
  dropout: 0.125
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
  learning_rate: 0.005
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
