"""PageRank on an undirected graph that is known only by its product with a vector."""

from collections.abc import Callable

import numpy as np

from summjax.metrics.texts import Floats

Graph = Callable[[Floats], Floats]

_TOLERANCE = 1e-6
_NO_WEIGHT = 1e-9


def pagerank(graph: Graph, size: int, damping: float) -> Floats:
    """Sums to 1. A node without edges hands its rank to all nodes equally."""
    degrees = graph(np.ones(size))
    isolated = degrees < _NO_WEIGHT
    shares = ~isolated / np.maximum(degrees, _NO_WEIGHT)
    ranks = np.full(size, 1 / size)
    while True:  # The change shrinks by the factor `damping` or more each time.
        updated = damping * graph(ranks * shares) + (1 - damping + damping * (ranks @ isolated)) / size
        if np.abs(updated - ranks).sum() < _TOLERANCE:
            return updated
        ranks = updated
