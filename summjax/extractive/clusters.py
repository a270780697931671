"""k-means, mean shift and DBSCAN on unit vectors.

scikit-learn takes about a second to import, and its mean shift takes no sparse input. Here a centre is a
column of weights over the sentences, so that only their cosines are ever needed.
"""

import math

import numpy as np

from summjax.extractive.vectors import Vectors
from summjax.metrics.texts import Floats, Ints

NOISE = -1

_STARTS = 10
_MOST_ITERATIONS = 100
_MOST_SEEDS = 200
_NEIGHBOUR_SHARE = 0.3
_ROUNDING = 1e-9


def kmeans(vectors: Vectors, count: int, seed: int) -> Ints:
    """Each vector's cluster: the best of ten runs of Lloyd's algorithm from k-means++ centres."""
    rng = np.random.default_rng(seed)
    runs = (_lloyd(vectors, _spread_out(vectors, count, rng)) for _ in range(_STARTS))
    return min(runs, key=lambda run: round(run[1], 9))[0]


def mean_shift(vectors: Vectors, bandwidth: float | None) -> tuple[Ints, Floats]:
    """Each vector's mode, and its product with that mode. A long document starts from a sample."""
    seeds = np.linspace(0, len(vectors) - 1, min(len(vectors), _MOST_SEEDS)).round().astype(np.int64)
    distances = np.maximum(2 - 2 * vectors.cosines(seeds), 0)
    if bandwidth is None:
        neighbour = min(math.ceil(_NEIGHBOUR_SHARE * len(vectors)), len(vectors) - 1)
        bandwidth = np.sqrt(np.partition(distances, neighbour, axis=0)[neighbour]).mean()
    reach = min(bandwidth, 2) ** 2 + _ROUNDING
    inside = distances <= reach
    moving = np.arange(len(seeds))
    for _ in range(_MOST_ITERATIONS):
        before = inside[:, moving]
        inside[:, moving] = _squared_distances(vectors, before) <= reach
        moving = moving[(inside[:, moving] != before).any(axis=0)]
        if not moving.size:
            break

    modes = _means(inside[:, np.argsort(-inside.sum(axis=0), kind="stable")])
    products = vectors.times(modes)
    between = modes.T @ products
    squares = between.diagonal()
    close = squares[:, None] + squares - 2 * between <= reach
    kept: list[int] = []
    for mode in range(len(seeds)):
        if not close[mode, kept].any():
            kept.append(mode)
    labels = (squares[kept] - 2 * products[:, kept]).round(9).argmin(axis=1)
    return labels, products[np.arange(len(vectors)), np.array(kept)[labels]]


def dbscan(vectors: Vectors, epsilon: float, min_points: int) -> Ints:
    """Each vector's cluster, or `NOISE`. `epsilon` is a cosine distance."""
    near = vectors.links(1 - epsilon - _ROUNDING)
    core = np.array([np.count_nonzero(row) >= min_points for row in near])
    labels, free = np.full(len(vectors), NOISE), np.ones(len(vectors), bool)
    for start in np.flatnonzero(core):
        waiting = [start] if free[start] else []
        while waiting:
            reached = np.flatnonzero(near[waiting.pop()] & free)
            labels[reached], free[reached] = start, False
            waiting.extend(reached[core[reached]])
    return labels


def _spread_out(vectors: Vectors, count: int, rng: "np.random.Generator") -> Ints:
    """Each vector's nearest k-means++ centre. There are fewer than `count` if the rest would coincide."""
    labels, distances = np.zeros(len(vectors), np.int64), np.full(len(vectors), 5.0)
    for label in range(count):
        cumulative = distances.cumsum()
        if not cumulative[-1]:
            break
        chosen = cumulative.searchsorted(rng.random(1) * cumulative[-1], side="right")
        to_chosen = (2 - 2 * vectors.cosines(chosen)[:, 0]).round(9)
        labels[to_chosen < distances] = label
        distances = np.minimum(distances, to_chosen)
    return labels


def _lloyd(vectors: Vectors, labels: Ints) -> tuple[Ints, float]:
    for _ in range(_MOST_ITERATIONS):
        distances = _squared_distances(vectors, labels[:, None] == np.arange(labels.max() + 1))
        labels, before = distances.argmin(axis=1), labels
        if (labels == before).all():
            break
    return labels, distances.min(axis=1).sum()


def _squared_distances(vectors: Vectors, members: np.ndarray) -> Floats:
    """From each vector to the mean of each column's members."""
    weights = _means(members)
    products = vectors.times(weights)
    return 1 + np.einsum("ij,ij->j", weights, products) - 2 * products


def _means(members: np.ndarray) -> Floats:
    return members / np.maximum(members.sum(axis=0), 1)
