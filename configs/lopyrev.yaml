# Lopyrev 2015 with simple attention, for nine epochs of 3.8 million pairs.
model:
  name: lopyrev
data:
  vocabulary_size: 40000
  lowercase: true
  max_source_length: 50
  max_target_length: 26
training:
  batch_size: 384
  steps: 89000
optimizer:
  name: rmsprop
  learning_rate: 0.01
  beta2: 0.9
  momentum: 0.9
  halve_after_epochs: 5
decoding:
  beam_size: 2
  max_length: 25
