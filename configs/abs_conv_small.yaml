# ABS with the convolutional encoder.
extends: abs_attention_small
model:
  encoder: conv
