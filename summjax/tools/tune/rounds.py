"""ABS+'s tuning loop: decode, merge the n-best lists with earlier ones, choose weights, and repeat."""

import logging
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from summjax.base.search_config import FEATURES, LARGEST_WEIGHT, WEIGHT_KEYS
from summjax.base.summarizer import Summary
from summjax.metrics.bootstrap import Samples
from summjax.summarizers.neural import NeuralSummarizer, NeuralSummary
from summjax.tools.tune.mert import NBestLists, best_weights

logger = logging.getLogger(__name__)

Metric = Callable[[Sequence[str], Sequence[Sequence[str]]], Samples]

_BOUNDS = np.array([(-LARGEST_WEIGHT, 0 if name == "reordering" else LARGEST_WEIGHT) for name in FEATURES])
_DECIMALS = 4


class Round(NamedTuple):
    weights: dict[str, float]
    score: float
    """Of the summaries that the search really gave with these weights."""


class _Candidate(NamedTuple):
    base: float
    statistics: np.ndarray


class _Pool:
    """Of an example's candidates with equal features, only the likeliest can ever win, so only it is kept."""

    def __init__(self, references: Sequence[Sequence[str]], metric: Metric) -> None:
        self._references, self._metric = references, metric
        self._kept: list[dict[tuple[float, ...], _Candidate]] = [{} for _ in references]

    def add(self, results: list[Summary], weights: np.ndarray) -> int:
        """Returns how many candidates were new."""
        new: dict[tuple[int, tuple[float, ...]], tuple[float, str]] = {}
        for example, best in enumerate(results):
            for found in [best, *(best.alternatives or [])]:
                features = _features(found)
                base, rival = (found.score or 0.0) - weights @ features, self._kept[example].get(features)
                if rival is None or base > rival.base + 10**-_DECIMALS:
                    new.setdefault((example, features), (base, found.summary))
        if new:
            texts, references = [text for _, text in new.values()], [self._references[at] for at, _ in new]
            columns = self._metric(texts, references).columns
            for ((example, features), (base, _)), statistics in zip(new.items(), columns, strict=True):
                self._kept[example][features] = _Candidate(base, statistics)
        return len(new)

    def lists(self, like: Samples) -> NBestLists:
        shape = len(self._kept), max(map(len, self._kept))
        base, features = np.full(shape, -np.inf), np.zeros((*shape, len(FEATURES)))
        statistics = np.zeros((*shape, like.columns.shape[1]))
        for example, kept in enumerate(self._kept):
            filled = example, slice(len(kept))
            features[filled] = list(kept)
            base[filled], statistics[filled] = zip(*kept.values(), strict=True)
        return NBestLists(base, features, statistics, like.finish)


def tuning_rounds(
    summarizer: NeuralSummarizer,
    sources: Sequence[str],
    references: Sequence[Sequence[str]],
    metric: Metric,
    most_rounds: int,
    options: dict[str, Any],
    tokenized: bool | None = None,
) -> list[Round]:
    """Each round decodes all sources once. The first has the weights that the model and `options` bring."""
    config = summarizer.defaults.with_options(**options)
    weights = np.array(config.feature_weights or [0.0] * len(FEATURES))
    pool, random, rounds = _Pool(references, metric), np.random.default_rng(0), list[Round]()
    while True:
        named = dict(zip(WEIGHT_KEYS, weights.tolist(), strict=True))
        chosen: dict[str, Any] = options | named | {"n_best": config.beam_size, "inspect": False}
        results = list(summarizer.stream(sources, tokenized=tokenized, **chosen))
        samples = metric([result.summary for result in results], references)
        rounds.append(Round(named, samples.mean()))
        described = ", ".join(f"{name} {weight:g}" for name, weight in zip(FEATURES, weights, strict=True))
        logger.info("Round %d: %.2f with %s", len(rounds), samples.mean(), described)
        if len(rounds) == most_rounds or not pool.add(results, weights):
            return rounds
        weights = best_weights(pool.lists(samples), weights, _BOUNDS, random).round(_DECIMALS)
        if any(list(earlier.weights.values()) == weights.tolist() for earlier in rounds):
            return rounds


def _features(found: Summary) -> tuple[float, ...]:
    if isinstance(found, NeuralSummary) and found.features:
        return tuple(found.features.values())
    return (0.0,) * len(FEATURES)  # An empty source is never searched.
