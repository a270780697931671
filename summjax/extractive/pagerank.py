"""PageRank on an undirected graph."""

from collections.abc import Callable

import numpy as np

from summjax.metrics.texts import Floats

Graph = Callable[[Floats], Floats]
"""The product of the matrix of weights with a vector; a large graph never stores that matrix."""

_TOLERANCE = 1e-6
_NO_WEIGHT = 1e-9


def pagerank(graph: Graph, size: int, damping: float) -> Floats:
    """Sums to 1. A node without edges hands its rank to all nodes equally."""
    shares = _shares(graph(np.ones(size)))
    isolated = shares == 0
    ranks = np.full(size, 1 / size)
    while True:  # The change shrinks by the factor `damping` or more each time.
        updated = damping * graph(ranks * shares) + (1 - damping + damping * (ranks @ isolated)) / size
        if np.abs(updated - ranks).sum() < _TOLERANCE:
            return updated
        ranks = updated


def solved_pagerank(weights: Floats, damping: float) -> Floats:
    """The limit of `pagerank` by one linear solution, which on a small graph is several times as fast."""
    size = len(weights)
    ranks = np.linalg.solve(np.eye(size) - weights * (damping * _shares(weights.sum(axis=0))), np.ones(size))
    return ranks / ranks.sum()  # Jumps and isolated nodes give to all alike, which only scales the result.


def _shares(degrees: Floats) -> Floats:
    return (degrees > _NO_WEIGHT) / np.maximum(degrees, _NO_WEIGHT)
