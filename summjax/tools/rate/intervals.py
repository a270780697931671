"""Means over examples with 95% intervals. A study has too few examples for the bootstrap of the scores."""

from typing import Any

import numpy as np
from scipy.special import ndtri, stdtr, stdtrit

from summjax.metrics.texts import Floats

_UPPER = 0.975


def mean_on_scale(values: Floats, scale: range) -> dict[str, Any]:
    """With Student's interval. Here and below, NaN stands for an example that was not rated."""
    values = _rated(values)
    if interval := _student_interval(values):
        interval = np.clip(interval, scale[0], scale[-1]).tolist()
    return {"mean": mean(values), "interval": interval, "examples": len(values)}


def percentage(shares: Floats) -> dict[str, Any]:
    """With Wilson's interval, which keeps a width at 0 and at 100."""
    shares, interval = _rated(shares), None
    if count := len(shares):
        share, weight = shares.mean(), ndtri(_UPPER) ** 2 / count
        reach = np.sqrt(weight * share * (1 - share) + weight**2 / 4)
        ends = (share + weight / 2 + np.array([-reach, reach])) / (1 + weight)
        interval = np.clip(100 * ends, 0, 100).tolist()
    return {"mean": mean(100 * shares), "interval": interval, "examples": count}


def paired_test(differences: Floats) -> dict[str, Any]:
    """Student's, two-sided. Where all differences are equal it is undefined, and the sign test stands in."""
    differences, p_value = _rated(differences), None
    if interval := _student_interval(differences):
        statistic = differences.mean() / _standard_error(differences)
        p_value = float(2 * stdtr(len(differences) - 1, -abs(statistic)))
    elif len(differences) > 1:
        p_value = 1.0 if np.isclose(differences[0], 0) else 2.0 ** (1 - len(differences))
    return {"difference": mean(differences), "difference_interval": interval, "p_value": p_value}


def mean(values: Floats) -> float | None:
    return float(rated.mean()) if len(rated := _rated(values)) else None


def _rated(values: Floats) -> Floats:
    return values[~np.isnan(values)]


def _standard_error(values: Floats) -> float:
    return values.std(ddof=1) / np.sqrt(len(values))


def _student_interval(values: Floats) -> list[float] | None:
    """None for values that are all the same, which say nothing about their spread."""
    if np.allclose(values, values[:1]):
        return None
    reach = stdtrit(len(values) - 1, _UPPER) * _standard_error(values)
    return [float(values.mean() - reach), float(values.mean() + reach)]
