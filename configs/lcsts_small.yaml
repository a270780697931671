# Chinese headlines from ten thousand pairs, in minutes on two CPU cores.
extends: headlines_small
model:
  embedding_size: 96
  encoder_size: 96
  decoder_size: 128
  attention_size: 64
  output_size: 96
  dropout: 0.25
  word_dropout: 0.15
data:
  vocabulary_size: 2500
  lowercase: false
  max_source_length: 128
  max_target_length: 26
  source_buckets: 1
  target_buckets: 1
training:
  batch_size: 32
  steps: 6000
  label_smoothing: 0.1
  validate_every: 1000
  checkpoint_every: 1000
  rouge_examples: 500
  best_by: rouge1
optimizer:
  warmup_steps: 100
  decay_steps: 5900
decoding:
  beam_size: 4
  min_length: 18
  max_length: 28
  block_ngrams: 2
