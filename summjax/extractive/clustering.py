"""Summaries by clustering: the most typical sentence of each cluster, then the next most typical."""

import abc
from collections.abc import Callable, Iterator

import numpy as np
from numpy.typing import ArrayLike

from summjax.base.errors import InputError
from summjax.extractive.budget import Budget
from summjax.extractive.clusters import NOISE, dbscan, kmeans, mean_shift
from summjax.extractive.config import SelectionConfig
from summjax.extractive.document import Document
from summjax.extractive.unsupervised import MAX_LINKED_SENTENCES, Unsupervised
from summjax.extractive.vectors import Vectors
from summjax.metrics.texts import Floats, Ints

_MOST_CLUSTERS = 100


class Clustering(Unsupervised):
    def __init__(self, embed: Callable[[list[str]], ArrayLike] | None = None) -> None:
        """`embed` gives a vector for each of a document's sentences, in place of tf-idf."""
        self.embed = embed

    @abc.abstractmethod
    def cluster(self, vectors: Vectors, wanted: int, config: SelectionConfig) -> tuple[Ints, Floats]:
        """Each vector's cluster, and its product with that cluster's centre."""

    def score(self, document: Document, prior: Floats, config: SelectionConfig, budget: Budget) -> Floats:
        vectors = self._vectors(document)
        labels, typical = np.full(len(document), NOISE), np.zeros(len(document))
        # A sentence without terms lies at the origin, which is near every centre.
        if (filled := np.flatnonzero(vectors.filled)).size:
            wanted = budget.expected_sentences(document.sentences)
            labels[filled], typical[filled] = self.cluster(vectors.subset(filled), wanted, config)
        rounds, weights = np.where(vectors.filled, len(document), len(document) + 1), np.zeros(len(document))
        merit = (typical * prior).round(9)
        for members in _members(labels):
            rounds[members[np.argsort(-merit[members], kind="stable")]] = np.arange(len(members))
            weights[members] = prior[members].sum()
        order = np.lexsort((document.positions, -weights, rounds))
        return 1 - np.argsort(order) / len(document)

    def max_sentences(self, config: SelectionConfig) -> float:
        return MAX_LINKED_SENTENCES

    def _vectors(self, document: Document) -> Vectors:
        if self.embed is None:
            return document.vectors
        rows = np.asarray(self.embed(document.sentences), np.float64)
        if rows.ndim != 2 or len(rows) != len(document) or not np.isfinite(rows).all():
            raise InputError(
                f"embed must return a finite vector for each of {len(document)} sentences; "
                f"it returned the shape {rows.shape}"
            )
        return Vectors.normalized(rows)


class KMeans(Clustering):
    """The most typical sentence of each of as many clusters as the summary has sentences."""

    own_options = Unsupervised.own_options | {"seed"}

    def cluster(self, vectors: Vectors, wanted: int, config: SelectionConfig) -> tuple[Ints, Floats]:
        return _around_means(vectors, kmeans(vectors, min(wanted, _MOST_CLUSTERS), config.seed))


class MeanShift(Clustering):
    """The most typical sentences of the clusters that mean shift finds."""

    own_options = Unsupervised.own_options | {"bandwidth"}

    def cluster(self, vectors: Vectors, wanted: int, config: SelectionConfig) -> tuple[Ints, Floats]:
        return mean_shift(vectors, config.bandwidth)


class Dbscan(Clustering):
    """The most typical sentences of the dense clusters that DBSCAN finds."""

    own_options = Unsupervised.own_options | {"epsilon", "min_points"}

    def cluster(self, vectors: Vectors, wanted: int, config: SelectionConfig) -> tuple[Ints, Floats]:
        return _around_means(vectors, dbscan(vectors, config.epsilon, config.min_points))


def _around_means(vectors: Vectors, labels: Ints) -> tuple[Ints, Floats]:
    products = np.zeros(len(labels))
    for members in _members(labels):
        products[members] = vectors.subset(members).times(np.full(len(members), 1 / len(members)))
    return labels, products


def _members(labels: Ints) -> Iterator[Ints]:
    return (np.flatnonzero(labels == label) for label in set(labels.tolist()) - {NOISE})
