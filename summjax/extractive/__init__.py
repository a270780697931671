"""Summarizers that select text from the source."""

from summjax.extractive.baselines import Lead, Oracle
from summjax.extractive.centrality import LexRank, TextRank
from summjax.extractive.clustering import Dbscan, KMeans, MeanShift
from summjax.extractive.extractor import Extractor

METHODS: dict[str, type[Extractor]] = {
    "lead": Lead,
    "lexrank": LexRank,
    "textrank": TextRank,
    "kmeans": KMeans,
    "meanshift": MeanShift,
    "dbscan": Dbscan,
    "oracle": Oracle,
}
