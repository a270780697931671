"""Of a search's n best summaries, the one that the source supports best (Falke et al. 2019)."""

import dataclasses
import itertools
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Any

from summjax.base.summarizer import Summarizer, Summary

if TYPE_CHECKING:
    from summjax.facts.checker import Checker

_CANDIDATES = 4


class MostConsistent(Summarizer):
    """The runners-up are reported only to a caller who asked for `n_best`."""

    def __init__(self, summarizer: Summarizer, checker: "Checker") -> None:
        self.summarizer, self.checker = summarizer, checker
        self.own_options = summarizer.own_options

    def _stream(
        self, texts: Iterator[str], sentences: int | None, tokenized: bool | None, options: dict[str, Any]
    ) -> Iterator[Summary]:
        sources, ahead = itertools.tee(texts)
        count = options.get("beam_size", _CANDIDATES) if self.summarizer.takes("n_best") else None
        wider = {"n_best": count} | options
        results = self.summarizer.stream(ahead, sentences=sentences, tokenized=tokenized, **wider)
        return self._chosen(sources, results, reports_others="n_best" in options)

    def _chosen(
        self, sources: Iterable[str], results: Iterable[Summary], reports_others: bool
    ) -> Iterator[Summary]:
        groups, ahead = itertools.tee([best, *(best.alternatives or ())] for best in results)
        verdicts = self.checker.stream(
            (source, each.summary) for group, source in zip(ahead, sources, strict=True) for each in group
        )
        for group in groups:
            judged = [
                dataclasses.replace(each, consistency=next(verdicts).probability, alternatives=None)
                for each in group
            ]
            # The sort is stable, so the search's order decides between equals.
            best, *others = sorted(judged, key=lambda each: -(each.consistency or 0))
            yield dataclasses.replace(
                best,
                source_truncated=group[0].source_truncated,
                alternatives=others if reports_others and others else None,
            )
