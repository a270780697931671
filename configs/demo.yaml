# A tiny pointer-generator for the generated corpus of `summjax demo`.
model:
  embedding_size: 32
  encoder_size: 32
  decoder_size: 64
  attention_size: 32
  output_size: 32
  feed_size: 32
  initialization: scaled
data:
  vocabulary_size: 200
  min_count: 5
  max_source_length: 32
  max_target_length: 12
  source_buckets: 1
  target_buckets: 1
training:
  steps: 400
  batch_size: 16
optimizer:
  name: adam
  learning_rate: 0.005
decoding:
  max_length: 12
