"""LexRank and TextRank: summaries by PageRank over a graph of the sentences."""

import numpy as np

from summjax.extractive.budget import Budget
from summjax.extractive.config import SelectionConfig
from summjax.extractive.document import Document
from summjax.extractive.pagerank import Graph, pagerank, solved_pagerank
from summjax.extractive.unsupervised import MAX_LINKED_SENTENCES, MAX_SENTENCES, Unsupervised
from summjax.extractive.vectors import TermCounts, Vectors, blocks
from summjax.metrics.texts import Floats, ratio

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


class TextRank(Unsupervised):
    """The most central sentences, by PageRank over the words they share (Mihalcea and Tarau 2004)."""

    own_options = Unsupervised.own_options | {"damping"}

    def score(self, document: Document, prior: Floats, config: SelectionConfig, budget: Budget) -> Floats:
        return prior * pagerank(_overlaps(document.term_counts), len(document), config.damping)


def _overlaps(table: TermCounts) -> Graph:
    """The weights `shared terms / (log length + log length)`, without a matrix of all pairs.

    The divisor depends only on two lengths, so each term's ranks are summed by length first.
    """
    count = table.shape[0]
    common = np.bincount(table.terms)[table.terms] > 1
    sentences = table.sentences[common]
    terms, rows = np.unique(table.terms[common], return_inverse=True)
    lengths, columns = np.unique(np.bincount(table.sentences, table.counts)[sentences], return_inverse=True)
    weights = ratio(np.ones(1), np.add.outer(np.log(lengths), np.log(lengths)))
    loops = np.bincount(sentences, weights.diagonal()[columns], count)
    cells, shape = rows * len(lengths) + columns, (len(terms), len(lengths))

    def graph(ranks: Floats) -> Floats:
        sums = np.bincount(cells, ranks[sentences], shape[0] * shape[1]).reshape(shape)
        return np.bincount(sentences, (sums @ weights).ravel()[cells], count) - loops * ranks

    return graph
