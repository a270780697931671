# Conroy and O'Leary's hidden Markov model, with more features, and moves that depend on a sentence's place.
model:
  name: hmm
  features: [position, lexrank_place, log_terms, likelihood, centrality, tf_idf, entities, number, quotation]
  emission_weight: 0.25
  documents: 16000
  redundancy: mmr
