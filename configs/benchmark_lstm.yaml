# bucketed_lstm as OpenNMT-py can build it. The output length is forced, for timing.
extends: bucketed_lstm
model:
  feed_size: null
data:
  min_count: 1
  max_target_length: 21
  buckets: null # Long pairs are cut, as they are for the peer, and not dropped.
  source_buckets: 3
  target_buckets: 1
decoding:
  min_length: 11
  max_length: 11
