"""TextRank (Mihalcea and Tarau 2004): PageRank over the numbers of terms that sentences share."""

import numpy as np

from summjax.extractive.budget import Budget
from summjax.extractive.config import SelectionConfig
from summjax.extractive.document import Document
from summjax.extractive.pagerank import Graph, pagerank
from summjax.extractive.unsupervised import Unsupervised
from summjax.extractive.vectors import TermCounts
from summjax.metrics.texts import Floats, ratio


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
