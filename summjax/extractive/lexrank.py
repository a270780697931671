"""LexRank (Erkan and Radev 2004): PageRank over the cosines of the sentences' tf-idf vectors."""

import numpy as np

from summjax.extractive.budget import Budget
from summjax.extractive.config import SelectionConfig
from summjax.extractive.document import Document
from summjax.extractive.pagerank import Graph, pagerank, solved_pagerank
from summjax.extractive.unsupervised import MAX_LINKED_SENTENCES, MAX_SENTENCES, Unsupervised
from summjax.extractive.vectors import Vectors, blocks
from summjax.metrics.texts import Floats

_LARGEST_SOLVED = 100
_CACHED_ENTRIES = 100_000


class LexRank(Unsupervised):
    """The most central sentences, by PageRank over their tf-idf cosines (Erkan and Radev 2004)."""

    own_options = Unsupervised.own_options | {"continuous", "threshold", "damping"}

    def score(self, document: Document, prior: Floats, config: SelectionConfig, budget: Budget) -> Floats:
        vectors, threshold = document.vectors, _threshold(config)
        # The paper's link from a sentence to itself gives one that is like no other the average rank.
        loops = vectors.filled * (not config.plain)
        if len(document) <= _LARGEST_SOLVED:
            cosines = vectors.cosines(np.arange(len(document)))
            weights = cosines if threshold is None else 1.0 * (cosines > threshold)
            return prior * solved_pagerank(weights - np.diag(loops), config.damping)
        graph = vectors.times if threshold is None else _thresholded(vectors, threshold)
        return prior * pagerank(lambda ranks: graph(ranks) - loops * ranks, len(document), config.damping)

    def max_sentences(self, config: SelectionConfig) -> float:
        return MAX_SENTENCES if _threshold(config) is None else MAX_LINKED_SENTENCES


def _threshold(config: SelectionConfig) -> float | None:
    """None for the continuous variant: the default, unless `plain` or `threshold` is given."""
    thresholded = config.plain or "threshold" in config.model_fields_set
    continuous = not thresholded if config.continuous is None else config.continuous
    return None if continuous else config.threshold


def _thresholded(vectors: Vectors, threshold: float) -> Graph:
    links = vectors.links(threshold)
    # NumPy converts an operand to floats before a product, so it gets a few rows at a time.
    parts = [links[block] for block in blocks(len(links), len(links), _CACHED_ENTRIES)]
    return lambda ranks: np.concatenate([part.astype(float) @ ranks for part in parts])
