# Kupiec et al.'s classifier, with Aone et al.'s tf-idf and named entities, and features chosen for news.
model:
  name: naive_bayes
  features: [long, cue, position, relative_position, lexrank_place, centrality, tf_idf, entities, number, quotation]
  bins: 6
  redundancy: mmr
