# Zhu et al.'s sizes, for CNN/Daily Mail on an accelerator. For XSum, set decoding.beam_size=6 and decoding.min_length=11.
model:
  name: fasum
  dropout: 0.1
  graph_dropout: 0.6
data:
  tokens: subwords
  vocabulary_size: 32000
  max_source_length: 512
  max_target_length: 128
  edges_per_token: 8
training:
  batch_size: 64
  steps: 100000
optimizer:
  name: adam
  learning_rate: 0.0002
  beta2: 0.98
  schedule: linear
  warmup_steps: 4000
  decay_steps: 96000
decoding:
  beam_size: 4
  min_length: 56
  max_length: 128
  block_ngrams: 3
