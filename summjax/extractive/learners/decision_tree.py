"""A decision tree (Lin 1999) that splits as C4.5 does, by gain ratio, which scikit-learn's can't."""

import math
from collections.abc import Sequence
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import Field, PositiveInt

from summjax.extractive.learners.learner import FeatureNames, Learner, Weights, quantile_edges
from summjax.metrics.texts import Floats, ratio

_LEAF = -1
_LEAST_GAIN = 1e-12


class DecisionTree(Learner):
    name: Literal["decision_tree"] = "decision_tree"
    features: FeatureNames = (
        "position", "first", "title_overlap", "frequency", "tf_idf", "salient", "length", "connectivity",
        "number", "entities", "pronoun", "date", "quotation",
    )  # fmt: skip
    bins: Annotated[int, Field(ge=2, le=256)] = 64
    min_leaf: PositiveInt | None = None
    """The fewest sentences in a leaf, in place of pruning. By default it grows with the corpus."""

    def estimate(self, tables: Sequence[Floats], labels: Sequence[np.ndarray]) -> dict[str, np.ndarray]:
        """A node's children are `left` and the node after it."""
        table, picked = np.concatenate(tables), np.concatenate(labels)
        edges = [quantile_edges(values, self.bins) for values in table.T]
        binned = np.stack(list(map(np.searchsorted, edges, table.T)), axis=1, dtype=np.int16)
        min_leaf = self.min_leaf or math.isqrt(2 * len(table))
        nodes, waiting = list[Any](), [np.arange(len(table))]
        while waiting:
            level, waiting = waiting, []
            next_level = len(nodes) + len(level)
            for rows in level:
                if (split := self._best_split(binned[rows], picked[rows], min_leaf)) is None:
                    nodes.append((_LEAF, 0.0, _LEAF, picked[rows].mean()))
                    continue
                column, edge = split
                nodes.append((column, edges[column][edge], next_level + len(waiting), picked[rows].mean()))
                below = binned[rows, column] <= edge
                waiting += [rows[below], rows[~below]]
        columns = map(np.array, zip(*nodes, strict=True))
        return dict(zip(("column", "threshold", "left", "share"), columns, strict=True))

    def predict(self, weights: Weights, table: Floats) -> Floats:
        nodes = np.zeros(len(table), np.int64)
        while (rows := np.flatnonzero(weights["left"][nodes] != _LEAF)).size:
            at = nodes[rows]
            nodes[rows] = weights["left"][at] + (
                table[rows, weights["column"][at]] > weights["threshold"][at]
            )
        return weights["share"][nodes]

    def _best_split(self, binned: np.ndarray, picked: np.ndarray, min_leaf: int) -> tuple[int, int] | None:
        """Each feature offers its threshold of most gain. Of those with average gain, the best ratio wins."""

        def up_to_each_edge(rows: np.ndarray) -> np.ndarray:
            return np.cumsum([np.bincount(column, minlength=self.bins) for column in rows.T], axis=1)

        count, positives = len(picked), picked.sum()
        below, hits = up_to_each_edge(binned), up_to_each_edge(binned[picked])
        above = count - below
        left = below * _entropy(ratio(hits, below)) + above * _entropy(ratio(positives - hits, above))
        gains = (_entropy(positives / count) - left / count) * (np.minimum(below, above) >= min_leaf)
        edges, gain = gains.argmax(axis=1), gains.max(axis=1)
        if not (useful := gain > _LEAST_GAIN).any():
            return None
        ratios = ratio(gain, _entropy(below[np.arange(len(edges)), edges] / count))
        column = int(np.argmax(ratios * (gain >= gain[useful].mean() - _LEAST_GAIN)))
        return column, int(edges[column])


def _entropy(share: Floats) -> Floats:
    return -np.sum([part * np.log(np.where(part > 0, part, 1)) for part in (share, 1 - share)], axis=0)
