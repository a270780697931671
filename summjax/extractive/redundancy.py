"""The order in which sentences are offered to a summary, given those that it has taken already."""

from collections.abc import Iterator

import numpy as np

from summjax.extractive.config import Redundancy
from summjax.extractive.document import Document
from summjax.metrics.texts import Floats

_DECIMALS = 10


def candidates(
    document: Document, scores: Floats, picks: list[int], redundancy: Redundancy, mmr_lambda: float
) -> Iterator[int]:
    """Best first, the earlier on ties. The caller appends those that it takes to `picks` as it goes."""
    allowed = np.flatnonzero(scores > -np.inf)
    if not allowed.size:
        return
    relevance = np.full(len(scores), -np.inf)
    # Rounding lets sentences tie whose scores differ only by the order of a sum.
    relevance[allowed] = np.round(scores[allowed] / (np.abs(scores[allowed]).max() or 1), _DECIMALS)
    if redundancy == "mmr":
        relevance[allowed] -= relevance[allowed].min()
        relevance[allowed] *= mmr_lambda / (relevance[allowed].max() or 1)
        order = _by_marginal_relevance(document, relevance, picks, 1 - mmr_lambda)
    else:
        order = iter(np.argsort(-relevance, kind="stable")[: allowed.size].tolist())
    seen: set[object] = set()
    for index in order:
        marks = _marks(document, index, redundancy)
        if seen.isdisjoint(marks):
            yield index
            if picks[-1:] == [index]:
                seen |= marks


def _marks(document: Document, index: int, redundancy: Redundancy) -> set[object]:
    """What no two sentences of a summary may share."""
    if redundancy == "none":
        return set()
    marks: set[object] = {"".join(document.sentences[index].casefold().split())}
    if redundancy == "trigrams":
        words = document.words[index]
        marks.update(zip(words, words[1:], words[2:], strict=False))
    return marks


def _by_marginal_relevance(
    document: Document, relevance: Floats, picks: list[int], penalty: float
) -> Iterator[int]:
    """Carbonell and Goldstein (1998). Uses up `relevance`."""
    nearest = np.zeros(len(relevance))
    while left := np.count_nonzero(relevance > -np.inf):
        for index in np.argsort(penalty * nearest - relevance, kind="stable")[:left].tolist():
            relevance[index] = -np.inf
            yield index
            if picks[-1:] == [index]:
                cosines = document.vectors.cosines(np.array([index]))[:, 0]
                nearest = np.maximum(nearest, cosines.round(_DECIMALS))
                break
