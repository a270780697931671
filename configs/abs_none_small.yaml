# ABS without an encoder: a language model of headlines.
extends: abs_attention_small
model:
  encoder: none
