# ABS with the bag-of-words encoder.
extends: abs_attention_small
model:
  encoder: bow
