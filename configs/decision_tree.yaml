# Lin's decision tree, with four more features.
model:
  name: decision_tree
  features: [position, first, title_overlap, frequency, tf_idf, salient, length, connectivity, number, entities,
    pronoun, date, quotation, thematic, centrality, novelty, lexrank]
  documents: 16000
  redundancy: mmr
