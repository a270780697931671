# The sizes of OpenNMT-py's summarization recipe, on articles. The output length is forced, for timing.
extends: benchmark_headlines
data:
  max_source_length: 400
  max_target_length: 101
  target_buckets: 3
training:
  batch_size: 16
decoding:
  beam_size: 4
  min_length: 60
  max_length: 60
  batch_size: 16
