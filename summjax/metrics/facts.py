"""Whether summaries state what their sources do: FASum's factual score and relation matching rates."""

from collections.abc import Callable, Iterable, Sequence, Set
from typing import Any, NamedTuple

import numpy as np

from summjax.metrics.bootstrap import Samples
from summjax.metrics.texts import Floats

Triples = Set[tuple[str, ...]]

HITS = ("correct", "wrong", "missed")


class Judge(NamedTuple):
    name: str
    read: Callable[[Any], Iterable[Any]]


class Judges(NamedTuple):
    """What these metrics need beyond strings. `summjax.scoring.load_judges` makes them."""

    checker: Judge | None = None
    """Reads (source, summary) pairs, and gives the mean probability of each summary's sentences."""
    extractor: Judge | None = None
    """Reads texts, and gives each one's `Triples`."""


NO_JUDGES = Judges()


def factual(summaries: Sequence[str], sources: Sequence[str], checker: Judge) -> Samples:
    return Samples.of_shares(np.fromiter(checker.read(zip(sources, summaries, strict=True)), float))


def relation_hits(summaries: Sequence[str], sources: Sequence[str], extractor: Judge) -> Floats:
    """An array of [example, kind of hit]."""
    pairs = zip(extractor.read(summaries), extractor.read(sources), strict=True)
    return np.array([count_hits(*pair) for pair in pairs], float)


def count_hits(summary: Triples, source: Triples) -> tuple[int, int, int]:
    """A wrong hit is a triple that the source has only with another subject or another object."""
    starts, ends = {triple[:2] for triple in source}, {triple[1:] for triple in source}
    unmatched = summary - source
    wrong = sum(triple[:2] in starts or triple[1:] in ends for triple in unmatched)
    return len(summary) - len(unmatched), wrong, len(unmatched) - wrong


def matching_rates(hits: Floats) -> dict[str, Samples]:
    """The counts are pooled over all examples before they are divided."""
    return {"rmr1": Samples(hits[:, :2], _share_of_first), "rmr2": Samples(hits, _share_of_first)}


def _share_of_first(means: Floats) -> Floats:
    totals = means.sum(axis=1)
    return means[:, 0] / np.where(totals, totals, np.nan)
