"""What all trained extractors share: they learn from single texts, and so they score each text alone."""

import abc
import dataclasses
import itertools
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np

from summjax.base.choices import Redundancy
from summjax.base.summarizer import Summary
from summjax.extractive.budget import Budget
from summjax.extractive.config import SelectionConfig
from summjax.extractive.document import Document
from summjax.extractive.extractor import Extractor
from summjax.metrics.texts import Floats

NOTHING_TO_LEARN = "no source shares a word with its summary, so there is nothing to learn"


class TrainedExtractor(Extractor):
    def __init__(self, redundancy: Redundancy) -> None:
        self.redundancy = redundancy

    @abc.abstractmethod
    def score_texts(self, texts: Sequence[Document]) -> Iterable[Floats]:
        """Each document is one text, and has a sentence. Sentences past a model's limit get no score."""

    def scores(
        self, documents: Sequence[Document], config: SelectionConfig, budget: Budget
    ) -> Iterable[Floats]:
        parts = [list(_texts(document)) for document in documents]
        texts = list(itertools.chain.from_iterable(parts))
        filled = (
            np.concatenate([scores, np.full(len(text) - len(scores), -np.inf)])
            for text, scores in zip(texts, self.score_texts(texts), strict=True)
        )
        return [np.concatenate([next(filled) for _ in own]) for own in parts]

    def _summary(self, document: Document, scores: Floats, *options: Any) -> Summary:
        # Any of several texts may have been cut, not only the last.
        cut = bool(np.isneginf(scores).any())
        return dataclasses.replace(super()._summary(document, scores, *options), source_truncated=cut or None)


def _texts(document: Document) -> Iterator[Document]:
    """Whatever language divided the sentences, their terms must be found as they were in training."""
    sentences = iter(document.sentences)
    for text, count in zip(document.texts, document.sentence_counts.tolist(), strict=True):
        if count:
            yield Document(
                (text,), [*itertools.islice(sentences, count)], np.array([count]), document.tokenized
            )
