# ABS with the bag-of-words encoder.
extends: abs_attention
model:
  encoder: bow
