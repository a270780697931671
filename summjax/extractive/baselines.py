"""The two yardsticks of extractive summarization: the lead of the source, and the greedy oracle."""

import dataclasses
import math
from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from summjax.base.errors import InputError
from summjax.extractive.budget import DEFAULT_SENTENCES, Budget
from summjax.extractive.config import SelectionConfig
from summjax.extractive.document import Document
from summjax.extractive.extractor import Extractor
from summjax.extractive.labels import greedy_labels
from summjax.metrics.texts import Floats


class Lead(Extractor):
    """The first sentences: the baseline to beat on news.

    Of several texts, it takes each one's first sentence, then each one's second.
    """

    redundancy = "none"
    divides_run_ons = skips_headings = skips_too_long = False

    def scores(
        self, documents: Sequence[Document], config: SelectionConfig, budget: Budget
    ) -> Iterable[Floats]:
        return (1 / (document.positions + 1) for document in documents)

    def _default_sentences(self, limits: dict[str, int]) -> float:
        return math.inf if "max_bytes" in limits else DEFAULT_SENTENCES


class Oracle(Extractor):
    """The sentences that best match the references: a yardstick, for evaluate only."""

    skips_headings = False

    def __init__(self, references: Sequence[Sequence[str]] | None = None) -> None:
        self.references = references

    def with_references(self, references: Sequence[Sequence[str]]) -> "Oracle":
        return Oracle(references)

    def scores(
        self, documents: Sequence[Document], config: SelectionConfig, budget: Budget
    ) -> Iterable[Floats]:
        for document in documents:
            cap = int(min(budget.sentences, len(document)))
            places = np.flatnonzero(document.pickable)
            sentences = [document.sentences[place] for place in places]
            picks = places[greedy_labels(sentences, document.references, cap).picks or [0]]
            scores = np.full(len(document), -np.inf)
            scores[picks] = 1 / np.arange(1, len(picks) + 1)
            yield scores

    def _documents(
        self, texts: Iterator[str], tokenized: bool | None, config: SelectionConfig
    ) -> Iterator[Document]:
        if self.references is None:
            raise InputError(
                "oracle picks sentences by reading the reference summaries, so only evaluate can run it; "
                "to summarize without them, try lexrank"
            )
        pairs = zip(super()._documents(texts, tokenized, config), self.references, strict=True)
        return (dataclasses.replace(document, references=tuple(wanted)) for document, wanted in pairs)
