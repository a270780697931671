# The sizes of OpenNMT-py's summarization recipe, on headlines. The output length is forced, for timing.
model:
  embedding_size: 128
  encoder_size: 256
  decoder_size: 512
  attention_size: 512
  output_size: 512
  feed_size: null
  initialization: scaled
data:
  vocabulary_size: 50000
  min_count: 1
  max_source_length: 50
  max_target_length: 21 # Twenty words and the end token.
training:
  batch_size: 64
decoding:
  beam_size: 5
  min_length: 11
  max_length: 11
  batch_size: 32
