"""Means, 95% intervals and agreement. A study has too few examples for the bootstrap of the scores."""

from collections.abc import Iterable, Sequence
from typing import Any, Literal

import numpy as np
import scipy

from summjax.metrics.texts import Floats


def mean_on_scale(values: Floats, scale: range) -> dict[str, Any]:
    """With Student's interval. Here and below, NaN stands for an example that was not rated."""
    interval, _ = _t_test(values := _rated(values))
    interval = interval and np.clip(interval, scale[0], scale[-1]).tolist()
    return {"mean": mean(values), "interval": interval, "examples": len(values)}


def percentage(shares: Floats) -> dict[str, Any]:
    """With Wilson's interval, which keeps a width at 0 and at 100. SciPy's takes only whole counts."""
    shares, interval = _rated(shares), None
    if count := len(shares):
        share, weight = shares.mean(), scipy.special.ndtri(0.975) ** 2 / count
        reach = np.sqrt(weight * share * (1 - share) + weight**2 / 4)
        ends = (share + weight / 2 + np.array([-reach, reach])) / (1 + weight)
        interval = np.clip(100 * ends, 0, 100).tolist()
    return {"mean": mean(100 * shares), "interval": interval, "examples": count}


def paired_test(differences: Floats) -> dict[str, Any]:
    """Student's, two-sided. Where all differences are equal it is undefined, and the sign test stands in."""
    interval, p_value = _t_test(differences := _rated(differences))
    if interval is None and len(differences) > 1:
        p_value = 1.0 if np.isclose(differences[0], 0) else 2.0 ** (1 - len(differences))
    return {"difference": mean(differences), "difference_interval": interval, "p_value": p_value}


def mean(values: Floats) -> float | None:
    return float(rated.mean()) if len(rated := _rated(values)) else None


def _rated(values: Floats) -> Floats:
    return values[~np.isnan(values)]


def _t_test(values: Floats) -> tuple[list[float] | None, float | None]:
    """The mean's interval and p-value. Values that are all the same say nothing about their spread."""
    if np.allclose(values, values[:1]):
        return None, None
    test = scipy.stats.ttest_1samp(values, 0)
    return list(map(float, test.confidence_interval())), float(test.pvalue)


def krippendorff_alpha(units: Iterable[Sequence[int]], level: Literal["nominal", "ordinal"]) -> float | None:
    """After Krippendorff (2011). A unit holds the values that raters gave it. None if no pair differs."""
    paired = [unit for unit in units if len(unit) > 1]
    values = sorted({value for unit in paired for value in unit})
    if len(values) < 2:
        return None
    counts = np.array([[unit.count(value) for value in values] for unit in paired])
    totals = counts.sum(axis=0)
    ranks = totals.cumsum() - totals / 2
    distances = np.subtract.outer(ranks, ranks) ** 2 if level == "ordinal" else 1 - np.eye(len(values))
    # The coincidences of a value with itself are left too high, since their distance is zero.
    coincidences = counts.T @ (counts / (counts.sum(axis=1, keepdims=True) - 1))
    expected = np.outer(totals, totals) / (totals.sum() - 1)
    return float(1 - (coincidences * distances).sum() / (expected * distances).sum())
