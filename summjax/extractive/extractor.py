"""What every extractive method shares: it scores sentences, and the rest happens here."""

import abc
import dataclasses
import itertools
import math
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np

from summjax.base.choices import Redundancy
from summjax.base.counted_warnings import warn_count
from summjax.base.errors import InputError
from summjax.base.search_config import SearchConfig
from summjax.base.summarizer import Summarizer, Summary
from summjax.extractive.budget import DEFAULT_SENTENCES, Budget, Size
from summjax.extractive.config import SelectionConfig, split_options
from summjax.extractive.document import Document
from summjax.extractive.redundancy import candidates
from summjax.metrics.texts import Floats

_LIMITS = frozenset({"max_length", "max_bytes"})


class Extractor(Summarizer):
    """Takes the best sentences that fit the budget, and writes them in document order."""

    own_options = frozenset({"language", "plain", "redundancy", "mmr_lambda"})

    window = 1
    """How many documents `scores` gets at a time."""
    redundancy: Redundancy = "duplicates"
    divides_run_ons = True
    skips_headings = True
    skips_too_long = True
    """If not, the first sentence that is too long is cut, and ends the summary."""

    @abc.abstractmethod
    def scores(
        self, documents: Sequence[Document], config: SelectionConfig, budget: Budget
    ) -> Iterable[Floats]:
        """For each document, none of them empty, a number for each sentence. Minus infinity bars one.

        A model that reads only the start of a document returns fewer, and the source counts as cut.
        """

    def max_sentences(self, config: SelectionConfig) -> float:
        """A longer document is refused."""
        return math.inf

    def takes(self, option: str) -> bool:
        return option in self.own_options | _LIMITS | {"inspect"}

    def _stream(
        self, texts: Iterator[str], sentences: int | None, tokenized: bool | None, options: dict[str, Any]
    ) -> Iterator[Summary]:
        config, search = split_options(options)
        for option in itertools.filterfalse(self.takes, options):
            raise InputError(
                f"{option} has no effect on this extractive method, which takes "
                f"{', '.join(sorted({'sentences', *_LIMITS, *self.own_options}))}"
            )
        checked = SearchConfig.check(search)
        limits: dict[str, int] = checked.model_dump(include=search.keys() & _LIMITS)
        budget = Budget(
            sentences or self._default_sentences(limits),
            limits.get("max_length", math.inf),
            limits.get("max_bytes", math.inf),
        )
        return self._windows(self._documents(texts, tokenized, config), config, budget, checked.inspect)

    def _default_sentences(self, limits: dict[str, int]) -> float:
        return math.inf if limits else DEFAULT_SENTENCES

    def _documents(
        self, texts: Iterator[str], tokenized: bool | None, config: SelectionConfig
    ) -> Iterator[Document]:
        limit = self.max_sentences(config)
        for number, text in enumerate(texts, start=1):
            document = Document.read(text, tokenized, config.language, divide_run_ons=self.divides_run_ons)
            if len(document) > limit:
                raise InputError(
                    f"text {number} has {len(document):,} sentences, and this method takes at most "
                    f"{limit:,}; summarize it in parts"
                )
            yield document

    def _windows(
        self, documents: Iterator[Document], config: SelectionConfig, budget: Budget, inspect: bool
    ) -> Iterator[Summary]:
        count = truncated = 0
        while window := list(itertools.islice(documents, self.window)):
            count += len(window)
            filled = [document for document in window if document.pickable.any()]
            scored = iter(self.scores(filled, config, budget) if filled else ())
            summaries = [
                self._summary(document, next(scored), config, budget, inspect)
                if document.pickable.any()
                else Summary("", "empty_source")
                for document in window
            ]
            truncated += sum(bool(summary.source_truncated) for summary in summaries)
            yield from summaries
        warn_count(truncated, count, "sources were cut to the model's limit of sentences")

    def _summary(
        self, document: Document, scores: Floats, config: SelectionConfig, budget: Budget, inspect: bool
    ) -> Summary:
        unread = len(document) - len(scores)
        scores = np.concatenate([scores, np.full(unread, -np.inf)])
        scores[~document.pickable] = -np.inf
        if self.skips_headings and not config.plain and np.isfinite(scores[~document.headings]).any():
            scores[document.headings] = -np.inf
        lines, limited = self._fill(document, scores, config, budget)
        text = "\n".join(lines[index] for index in sorted(lines))
        length = Size.of(text).words
        summary = Summary(text, "max_length" if limited else "end", length, True if unread else None)
        if not inspect:
            return summary
        return dataclasses.replace(
            summary,
            source_sentences=document.sentences,
            sentence_scores=[score if score > -math.inf else None for score in scores.tolist()],
            picks=list(lines),
        )

    def _redundancy(self, document: Document, config: SelectionConfig) -> Redundancy:
        if config.redundancy or "mmr_lambda" in config.model_fields_set:
            return config.redundancy or "mmr"
        if self.redundancy == "none":
            return "duplicates" if len(document.texts) > 1 else "none"
        return "duplicates" if config.plain else self.redundancy

    def _fill(
        self, document: Document, scores: Floats, config: SelectionConfig, budget: Budget
    ) -> tuple[dict[int, str], bool]:
        """The text of each pick, and whether words or bytes ran out. Cuts a sentence if none fits."""
        picks, too_long, redundancy = list[int](), list[int](), self._redundancy(document, config)
        for index in candidates(document, scores, picks, redundancy, config.mmr_lambda):
            if budget.holds(size := Size.of(document.sentences[index])):
                picks.append(index)
                budget = budget.after(size)
            else:
                too_long.append(index)
            if not budget.sentences or (too_long and not self.skips_too_long):
                break
        lines = {index: document.sentences[index] for index in picks}
        cuts = too_long and not (picks and self.skips_too_long)
        if cuts and (start := budget.cut(document.sentences[too_long[0]])):
            lines[too_long[0]] = start
        return lines, bool(too_long)
