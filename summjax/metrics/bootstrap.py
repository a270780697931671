"""Averages, 95% intervals and paired tests, all from the resamples that ROUGE-1.5.5 draws."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from summjax.metrics.texts import Floats

RESAMPLES = 1000
_TAIL = 25  # Resamples left out at each end of an interval.


class Samples(NamedTuple):
    """Some numbers for each example, and the function that turns their means into a score."""

    columns: Floats  # [example, column]
    finish: Callable[[Floats], Floats]  # [resample, column] -> [resample]
    scale: float = 100

    @classmethod
    def of_shares(cls, values: Floats) -> "Samples":
        return cls(values[:, None], lambda means: means[:, 0])

    @classmethod
    def of_defined(cls, values: Floats, scale: float = 100) -> "Samples":
        """The mean of those values that are not NaN."""
        columns = np.stack([np.nan_to_num(values), ~np.isnan(values)], axis=1)
        return cls(columns, lambda means: means[:, 0] / np.where(means[:, 1], means[:, 1], np.nan), scale)

    def mean(self) -> float:
        return float(self.finish(self.columns.mean(axis=0, keepdims=True))[0] * self.scale)


class Estimate(NamedTuple):
    """A score on all examples, and on each resample of them."""

    value: float
    resampled: Floats
    scale: float

    def summary(self, *, like_perl: bool) -> tuple[float | None, list[float] | None]:
        """The score and its interval. The script's "average" is that of the resamples."""
        if np.isnan(self.value):
            return None, None
        if not like_perl:
            return self.value, _interval(self.resampled * self.scale)
        average = np.cumsum(np.sort(self.resampled))[-1] / RESAMPLES
        printed = round_like_perl(np.array([average, *_interval(self.resampled)]))
        value, *interval = np.round(printed * self.scale, 3).tolist()
        return value, interval

    def against(self, baseline: "Estimate") -> dict[str, float | list[float] | None]:
        """The two-sided paired bootstrap test (Efron and Tibshirani 1993, chapter 16)."""
        difference = self.value - baseline.value
        differences = (self.resampled - baseline.resampled) * self.scale
        differences = differences[~np.isnan(differences)]
        if not len(differences):
            return dict.fromkeys(("difference", "difference_interval", "p_value"))
        # Centred, the resampled differences show how far chance alone would go.
        as_extreme = np.count_nonzero(np.abs(differences - difference) >= abs(difference) - 1e-9)
        p_value = (int(as_extreme) + 1) / (len(differences) + 1)
        return {"difference": difference, "difference_interval": _interval(differences), "p_value": p_value}


def estimate(all_samples: Sequence[Samples]) -> list[Estimate]:
    """The draws depend only on the number of examples, so the estimates of two systems are paired."""
    means = _resample_means(np.hstack([samples.columns for samples in all_samples]))
    ends = np.cumsum([samples.columns.shape[1] for samples in all_samples])
    return [
        Estimate(samples.mean(), samples.finish(its_means), samples.scale)
        for samples, its_means in zip(all_samples, np.split(means, ends[:-1], axis=1), strict=True)
    ]


def round_like_perl(values: Floats) -> Floats:
    """Rounds to five decimals as `sprintf` does."""
    scaled = values * 1e5
    rounded = np.rint(scaled) / 1e5
    # Scaling can push a value across a half; Python's round looks at the exact value.
    doubtful = np.abs(scaled % 1 - 0.5) < 1e-6
    rounded[doubtful] = [round(value, 5) for value in values[doubtful].tolist()]
    return rounded


def _resample_means(columns: Floats) -> Floats:
    """Draws with Perl's generator, drand48, and adds in Perl's order, so that even ties round alike."""
    count = len(columns)
    columns = np.ascontiguousarray(columns[sorted(range(count), key=lambda index: str(index + 1))])
    states = np.arange(RESAMPLES, dtype=np.int64) << 16 | 0x330E
    totals, drawn = np.zeros((2, RESAMPLES, columns.shape[1]))
    for _ in range(count):
        states = (states * 0x5DEECE66D + 11) & (2**48 - 1)
        totals += columns.take((states * (count / 2**48)).astype(np.intp), axis=0, out=drawn, mode="clip")
    return totals / count


def _interval(values: Floats) -> list[float]:
    ranked = np.sort(values[~np.isnan(values)])
    tail = len(ranked) * _TAIL // RESAMPLES
    return ranked[[tail, -tail - 1]].tolist()
