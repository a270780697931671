# See, Liu and Manning 2017 on CNN/Daily Mail: 230,000 steps without coverage, then 3,000 with it.
model:
  embedding_size: 128
  encoder_size: 256
  decoder_size: 256
  attention_size: 512
  output_size: 256
  feed_size: 128
  initialization: paper
  copying: true
  coverage: true
  coverage_from: 230000
data:
  vocabulary_size: 50000
  min_count: 1
  lowercase: true
  max_source_length: 400
  max_target_length: 100
  target_buckets: 3
training:
  steps: 233000
  batch_size: 16
  validate_every: 5000
  rouge_examples: 64
optimizer:
  name: adagrad
  learning_rate: 0.15
  initial_accumulator: 0.1
  clip_norm: 2.0
decoding:
  beam_size: 4
  min_length: 35
  cap_min_length: true
  max_length: 120
  length_penalty: average_with_start
  batch_size: 16
