# Trains a pretrained model further. `summjax train google-t5/t5-small DATA RUN` uses this with that model.
pretrained: google-t5/t5-small
model:
  name: transformer
data:
  max_source_length: 512
  max_target_length: 128
training:
  batch_size: 16
  steps: 10000
  rouge_examples: 64
optimizer:
  name: adamw
  learning_rate: 0.0001
  clip_norm: 1.0
  schedule: linear
  warmup_steps: 50
  decay_steps: 9950
  decay_within_minutes: true
decoding:
  min_length: 0 # The model learns the length from your summaries.
  max_length: 128
