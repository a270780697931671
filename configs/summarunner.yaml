# SummaRuNNer at the size of Nallapati et al. 2017. Its embeddings start at random, not from word2vec.
model:
  name: summarunner
data:
  vocabulary_size: 150000
  source_buckets: 4
training:
  batch_size: 64
  accumulate: 4 # A batch has up to 320,000 padded words. With the memory of an accelerator, 1 is faster.
  steps: 45000
  patience: 5
optimizer:
  name: adadelta
  learning_rate: 1.0
  beta2: 0.95
  clip_norm: 5
