"""The training curves of the runs behind some MODELs."""

import collections
import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from summjax.metrics import names
from summjax.runs.loading import stored_parts
from summjax.training.metrics_log import read_metrics

_NO_CURVES = frozenset(["step", "split", "examples"])
_MOST_POINTS = 300


def training_curves(models: Sequence[str]) -> list[dict[str, Any]]:
    """A chart for each logged quantity, with a line for each run and split."""
    runs = {name: stored for model in models for name, stored in stored_parts(model).items()}
    charts: dict[str, dict[tuple[str, str], list[tuple[int, float]]]] = collections.defaultdict(dict)
    for run, stored in runs.items():
        for record in read_metrics(stored.folder):
            if record["step"] > (stored.step or math.inf):
                break
            for key, value in record.items():
                if key not in _NO_CURVES and math.isfinite(value):
                    charts[key].setdefault((run, record["split"]), []).append((record["step"], value))
    return [
        {
            "title": names.title(key) if names.is_rouge(key) else key,
            "main": key == "loss" or names.is_rouge(key),
            "lines": [
                {"run": run, "split": split, "points": _thinned(lines[run, split])} for run, split in lines
            ],
        }
        for key, lines in charts.items()
    ]


def _thinned(points: list[tuple[int, float]]) -> list[tuple[int, float]]:
    """The mean of each stretch, at its last step."""
    stretches = np.array_split(np.array(points), min(len(points), _MOST_POINTS))
    return [(int(stretch[-1, 0]), float(f"{stretch[:, 1].mean():.4g}")) for stretch in stretches]
