"""From a corpus to features and labels, and from a learner's arrays to a summarizer."""

import abc
import logging
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Annotated

import numpy as np
from pydantic import AfterValidator, Field, PositiveInt

from summjax.base.choices import Redundancy
from summjax.base.errors import InputError
from summjax.base.settings import Settings
from summjax.base.summarizer import Summarizer
from summjax.data.batches import evenly_spaced
from summjax.data.corpus import Split
from summjax.data.store import usable_summaries
from summjax.extractive.background import Background
from summjax.extractive.document import Document, stem, words_of
from summjax.extractive.features import Feature, Features
from summjax.extractive.labels import greedy_labels
from summjax.extractive.trained import NOTHING_TO_LEARN, TrainedExtractor
from summjax.metrics.texts import Floats

logger = logging.getLogger(__name__)


def _each_once(names: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(names))


Weights = Mapping[str, np.ndarray]
FeatureNames = Annotated[tuple[Feature, ...], Field(min_length=1), AfterValidator(_each_once)]

_NEED_BACKGROUND = frozenset({"tf_idf", "salient", "background_likelihood"})


class Learner(Settings):
    """A subclass holds its own settings, and gives `estimate` and `predict`."""

    name: str
    features: FeatureNames
    documents: PositiveInt = 5000
    picks: Annotated[int, Field(ge=1, le=100)] = 3
    redundancy: Redundancy = "duplicates"

    @abc.abstractmethod
    def estimate(self, tables: Sequence[Floats], labels: Sequence[np.ndarray]) -> dict[str, np.ndarray]:
        """From each document's features, a row for each sentence, and whether the oracle picked it."""

    @abc.abstractmethod
    def predict(self, weights: Weights, table: Floats) -> Floats:
        """For each sentence of one document, the probability that it belongs in the summary."""

    def fit(self, split: Split) -> tuple[dict[str, np.ndarray], int]:
        """The weights, and how many documents they come from."""
        usable = [bool(usable_summaries(record)) for record in split]
        chosen = set(np.flatnonzero(usable)[evenly_spaced(sum(usable), self.documents)].tolist())
        logger.info(
            f"Fitting {self.name} to {len(chosen):,} of {sum(usable):,} documents; "
            f"{usable.count(False):,} more skipped for an empty source or summary"
        )

        def sample() -> Iterator[tuple[Document, list[str]]]:
            for number, record in enumerate(split):
                if number in chosen and (document := Document.read(record.source)):
                    yield document, usable_summaries(record)

        needed = not _NEED_BACKGROUND.isdisjoint(self.features)
        background = Background.count(_term_sets(*pair) for pair in sample()) if needed else Background()
        tables, labels = [], []
        for document, references in sample():
            if picks := greedy_labels(document.sentences, references, self.picks).picks:
                tables.append(Features(document, background).table(self.features))
                labels.append(np.isin(np.arange(len(document)), picks))
        if not tables:
            raise InputError(f"{split}: {NOTHING_TO_LEARN}")
        return self.estimate(tables, labels) | background.arrays(), len(tables)

    def summarizer(self, weights: Weights) -> Summarizer:
        return _Fitted(self, weights)


class _Fitted(TrainedExtractor):
    def __init__(self, learner: Learner, weights: Weights) -> None:
        super().__init__(learner.redundancy)
        self._learner, self._weights, self._background = learner, weights, Background.from_arrays(weights)

    def score_texts(self, texts: Sequence[Document]) -> Iterable[Floats]:
        for text in texts:
            table = Features(text, self._background).table(self._learner.features)
            yield self._learner.predict(self._weights, table)


def quantile_edges(values: Floats, bins: int) -> Floats:
    """Values of the data that part it into at most `bins` groups. Each edge ends the group below it."""
    edges = np.unique(np.quantile(values, np.arange(1, bins) / bins, method="lower"))
    distinct = np.unique(values)
    return distinct[:-1] if len(distinct) <= bins else edges[edges < distinct[-1]]


def _term_sets(document: Document, references: list[str]) -> tuple[set[str], set[str]]:
    summary = {stem(word) for reference in references for word in words_of(reference)}
    return set().union(*document.terms), summary
