# Gist, for the generated corpus.
model:
  name: gist
  initialization: scaled
data:
  min_count: 5
  source_buckets: 1
  target_buckets: 1
training:
  steps: 100
  rouge_examples: 0
optimizer:
  name: adam
  learning_rate: 0.01
decoding:
  max_length: 12
