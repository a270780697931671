# Trains a BERT or RoBERTa model to classify. `summjax train google-bert/bert-base-uncased DATA RUN` uses this.
pretrained: google-bert/bert-base-uncased
model:
  name: bert
data:
  max_source_length: 512
training:
  batch_size: 16
  steps: 5000
  validate_every: 250
  rouge_examples: 0
optimizer:
  name: adamw
  learning_rate: 0.00002
  clip_norm: 1.0
  schedule: linear
  warmup_steps: 50
  decay_steps: 4950
  decay_within_minutes: true
