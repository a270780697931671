"""Minimum error rate training (Och 2003): the weights under which the top-ranked candidates score best.

Along one weight, each candidate's score is a line, so an example's winner changes only where the upper
envelope of its lines bends. Adding up those changes gives the corpus's score everywhere along that weight.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from jaxtyping import Float

_RANDOM_STARTS = 20
_START_RANGE = 5.0
_NARROWEST_INTERVAL = 1e-3  # The search, in float32, could not tell a narrower one from its neighbours.
_LEAST_GAIN = 1e-9


class NBestLists(NamedTuple):
    """Each of E examples' N candidates. One scores `base + features @ weights`; filler has a base of -inf."""

    base: Float[np.ndarray, "E N"]
    features: Float[np.ndarray, "E N F"]
    statistics: Float[np.ndarray, "E N M"]
    metric: Callable[[Float[np.ndarray, "R M"]], Float[np.ndarray, " R"]]
    """From the means of the winners' statistics to the corpus's score."""

    def merit(self, weights: np.ndarray) -> float:
        winners = (self.base + self.features @ weights).argmax(1)
        return float(self.metric(self.statistics[np.arange(len(winners)), winners].mean(0)[None])[0])


def best_weights(
    lists: NBestLists,
    start: Float[np.ndarray, " F"],
    bounds: Float[np.ndarray, "F 2"],
    random: np.random.Generator,
) -> Float[np.ndarray, " F"]:
    """The best end of a climb from `start` and from random points. Among equals, the earliest."""
    lowest, highest = np.clip(bounds, -_START_RANGE, _START_RANGE).T
    others = random.uniform(lowest, highest, (_RANDOM_STARTS, len(start)))
    ends = [_climb(lists, point, bounds) for point in (np.clip(start, *bounds.T), *others)]
    return max(ends, key=lambda end: end[0])[1]


def _climb(lists: NBestLists, weights: np.ndarray, bounds: np.ndarray) -> tuple[float, np.ndarray]:
    weights, merit = weights.copy(), lists.merit(weights)
    axis = settled = 0
    while settled < len(weights):
        found, value = line_search(lists, weights, axis, *bounds[axis])
        if found > merit + _LEAST_GAIN:
            merit, weights[axis], settled = found, value, 0
        axis, settled = (axis + 1) % len(weights), settled + 1
    return merit, weights


def line_search(
    lists: NBestLists, weights: np.ndarray, axis: int, lowest: float, highest: float
) -> tuple[float, float]:
    """The best score that changing one weight reaches, and a value of that weight that reaches it."""
    slopes = np.ascontiguousarray(lists.features[..., axis])
    heights = lists.base + lists.features @ weights - slopes * weights[axis]
    examples, winners = np.arange(len(slopes)), (heights + lowest * slopes).argmax(1)
    places, changes = [np.array([lowest])], [lists.statistics[examples, winners].sum(0, keepdims=True)]
    while len(examples):  # All envelopes at once, from the left: the next winner is the first to overtake.
        here = np.arange(len(examples)), winners
        rises, leads = slopes - slopes[here][:, None], heights[here][:, None] - heights
        crossings = np.divide(leads, rises, out=np.full_like(leads, np.inf), where=rises > 0)
        following, place = crossings.argmin(1), crossings.min(1)
        going = place < highest
        examples, slopes, heights = examples[going], slopes[going], heights[going]
        changes.append(
            lists.statistics[examples, following[going]] - lists.statistics[examples, winners[going]]
        )
        places.append(np.maximum(place[going], lowest))
        winners = following[going]

    order = np.argsort(np.concatenate(places), kind="stable")
    edges = np.append(np.concatenate(places)[order], highest)
    means = np.concatenate(changes)[order].cumsum(0) / len(lists.base)
    wide = np.flatnonzero(np.diff(edges) > _NARROWEST_INTERVAL)
    merits = lists.metric(means[wide])
    left, right = edges[wide[merits.argmax()] :][:2]
    # The middle, except of a long interval: the lists say little about weights far from those that made them.
    margin = min((right - left) / 2, 1.0)
    return float(merits.max()), float(np.clip(weights[axis], left + margin, right - margin))
