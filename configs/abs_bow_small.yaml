# ABS with the bag-of-words encoder, from two minutes on two CPU cores.
extends: abs_attention_small
model:
  encoder: bow
