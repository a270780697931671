"""Agreement between raters, after Krippendorff (2011), "Computing Krippendorff's Alpha-Reliability"."""

from collections.abc import Iterable, Sequence
from typing import Literal

import numpy as np


def krippendorff_alpha(units: Iterable[Sequence[int]], level: Literal["nominal", "ordinal"]) -> float | None:
    """Each unit holds the values that raters gave it. None if no paired values differ."""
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
