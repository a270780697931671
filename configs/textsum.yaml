# textsum (Pan and Liu 2016) on Gigaword. The rate is max(0.01, 0.15 * 0.98 ^ (step / 30000)).
model:
  name: textsum
  sampled_softmax: 4096
data:
  vocabulary_size: 200000
  lowercase: true
  max_source_length: 120
  max_target_length: 30
  buckets: [[40, 15], [40, 30], [80, 30], [120, 30]]
training:
  batch_size: 64
  steps: 4021000
  validate_every: 10000
  checkpoint_every: 10000
optimizer:
  name: sgd
  learning_rate: 0.15
  schedule: exponential
  decay_steps: 4021000
  final_fraction: 0.06667
decoding:
  beam_size: 8
  max_length: 30
