# Gu et al. 2016 on LCSTS characters, with the released code's optimizer and lengths.
model:
  name: copynet
data:
  tokens: characters
  vocabulary_size: 3000
  max_source_length: 140
  max_target_length: 34
training:
  batch_size: 20
  steps: 600000
  validate_every: 10000
  checkpoint_every: 10000
optimizer:
  name: adam
  learning_rate: 0.001
decoding:
  beam_size: 10
  max_length: 33
