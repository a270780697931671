# ABS with the convolutional encoder.
extends: abs_attention
model:
  encoder: conv
