"""Summarizers that select text from the source."""

from summjax.extractive.clustering import Dbscan, KMeans, MeanShift
from summjax.extractive.extractor import Extractor
from summjax.extractive.lead import Lead
from summjax.extractive.lexrank import LexRank
from summjax.extractive.oracle import Oracle
from summjax.extractive.textrank import TextRank

METHODS: dict[str, type[Extractor]] = {
    "lead": Lead,
    "lexrank": LexRank,
    "textrank": TextRank,
    "kmeans": KMeans,
    "meanshift": MeanShift,
    "dbscan": Dbscan,
    "oracle": Oracle,
}
