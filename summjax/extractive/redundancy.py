"""The order in which sentences are offered to a summary, given those that it has taken already."""

import heapq
from collections.abc import Iterator

import numpy as np

from summjax.base.choices import Redundancy
from summjax.extractive.document import Document, words_of
from summjax.metrics.texts import Floats, Ints

_DECIMALS = 10


def candidates(
    document: Document, scores: Floats, picks: list[int], redundancy: Redundancy, mmr_lambda: float
) -> Iterator[int]:
    """Best first, the earlier on ties. The caller appends those that it takes to `picks` as it goes."""
    allowed = np.flatnonzero(scores > -np.inf)
    if not allowed.size:
        return
    # Dropping the last bits lets sentences tie whose scores differ only by the order of a sum.
    fractions, exponents = np.frexp(scores[allowed].astype(float))
    relevance = np.ldexp(fractions.round(_DECIMALS), exponents)
    if redundancy == "mmr":
        order = _by_marginal_relevance(document, allowed, relevance, picks, mmr_lambda)
    else:
        order = iter(allowed[(-relevance).argsort(kind="stable")].tolist())
    seen: set[object] = set()
    for index in order:
        keys = _overlap_keys(document, index, redundancy)
        if seen.isdisjoint(keys):
            yield index
            if picks[-1:] == [index]:
                seen |= keys


def _overlap_keys(document: Document, index: int, redundancy: Redundancy) -> set[object]:
    """What no two sentences of a summary may share."""
    if redundancy == "none":
        return set()
    keys: set[object] = {"".join(document.sentences[index].casefold().split())}
    if redundancy == "trigrams":
        words = words_of(document.sentences[index])
        keys.update(zip(words, words[1:], words[2:], strict=False))
    return keys


def _by_marginal_relevance(
    document: Document, allowed: Ints, scores: Floats, picks: list[int], weight: float
) -> Iterator[int]:
    """Carbonell and Goldstein (1998), with the scores stretched to run from 0 to 1 like the cosines."""
    scores = scores - scores.min()
    relevance = scores * (weight / (scores.max() or 1))
    queue = list(zip((-relevance).tolist(), allowed.tolist(), strict=True))
    heapq.heapify(queue)
    worth, overlaps = np.zeros((2, len(document)))
    worth[allowed] = relevance
    # A margin only ever falls, so an outdated one can wait until it comes to the top.
    while queue:
        queued, index = heapq.heappop(queue)
        if (cost := float((1 - weight) * overlaps[index] - worth[index])) > queued:
            heapq.heappush(queue, (cost, index))
            continue
        yield index
        if picks[-1:] == [index]:
            rows, cosines = document.vectors.neighbours(index)
            overlaps[rows] = np.maximum(overlaps[rows], cosines.round(_DECIMALS))
