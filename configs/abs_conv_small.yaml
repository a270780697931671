# ABS with the convolutional encoder, from two minutes on two CPU cores.
extends: abs_attention_small
model:
  encoder: conv
