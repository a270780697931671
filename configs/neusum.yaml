# NeuSum at the size of Zhou et al. 2018. Its embeddings are trained from scratch, not frozen GloVe.
extends: sentence_ranker
model:
  name: neusum
  max_sentences: 80
  max_words: 100
  embedding_size: 50
  word_size: 128
  sentence_size: 128
  sentence_dropout: 0.3
  document_dropout: 0.2
data:
  vocabulary_size: 100000
