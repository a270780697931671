"""Labelled documents as examples for a model that picks sentences, padded to a few shapes.

Axes: B examples, N sentences, W words of a sentence, K picks.
"""

import dataclasses
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from summjax.data.batches import FILLER, bucket_edges
from summjax.text.vocabulary import PAD, UNKNOWN

SENTENCE_FEATURES = 16
WORD_MARKS = 24
PICKS = 3
NO_PICK = -1


class Sentences(NamedTuple):
    """Padded on the right. Every real sentence has a word, and a filler row has no sentence."""

    words: Any  # [B, N, W]. An id past the vocabulary is an unknown word.
    marks: Any  # [B, N, W], below WORD_MARKS: how the document uses the word.
    features: Any  # [B, N, SENTENCE_FEATURES]


class Oracle(NamedTuple):
    picks: Any  # [B, K], in the order of selection, then NO_PICK.
    gains: Any  # [B, N, K, 2]: what the sentence adds to the ROUGE-1 and ROUGE-2 F1 of the earlier picks.


@dataclasses.dataclass(frozen=True)
class FlatDocuments:
    """Documents laid end to end. The arrays may be memory-mapped."""

    words: np.ndarray
    marks: np.ndarray
    lengths: np.ndarray
    """The words of each sentence."""
    features: np.ndarray
    counts: np.ndarray
    """The sentences of each document."""

    @classmethod
    def join(cls, parts: Sequence["FlatDocuments"]) -> "FlatDocuments":
        return cls(*map(np.concatenate, zip(*(vars(part).values() for part in parts), strict=True)))


class Padder:
    def __init__(self, documents: FlatDocuments, max_words: int) -> None:
        self._documents, self._offsets = documents, np.arange(max_words)
        self._first_words = np.cumsum(documents.lengths, dtype=np.int64) - documents.lengths
        self._first_sentences = np.cumsum(documents.counts, dtype=np.int64) - documents.counts

    def __call__(self, rows: np.ndarray, height: int) -> Sentences:
        documents, (index, real) = self._documents, self.places(rows, height)
        places = self._first_words[index, None] + self._offsets
        present = real[..., None] & (self._offsets < documents.lengths[index, None])
        words, marks = (np.zeros(places.shape, array.dtype) for array in (documents.words, documents.marks))
        words[present], marks[present] = documents.words[places[present]], documents.marks[places[present]]
        words[..., 0][real & (words[..., 0] == PAD)] = UNKNOWN  # A sentence of punctuation alone.
        return Sentences(words, marks, documents.features[index].astype(np.float32) * real[..., None])

    def places(self, rows: np.ndarray, height: int) -> tuple[np.ndarray, np.ndarray]:
        """Where each of the first sentences of `rows` is stored, and whether it exists."""
        real = np.arange(height) < (self._documents.counts[rows] * (rows != FILLER))[:, None]
        return (self._first_sentences[rows, None] + np.arange(height)) * real, real


@dataclasses.dataclass(frozen=True)
class LabelledDocuments:
    documents: FlatDocuments
    picks: np.ndarray  # [document, K]
    gains: np.ndarray  # [sentence, K, 2]
    lines: np.ndarray


class SentenceExamples:
    def __init__(self, labelled: LabelledDocuments, rows: np.ndarray, max_words: int, shapes: int) -> None:
        """The examples are the documents numbered in `rows`."""
        self._labelled, self._rows = labelled, rows
        self._padder = Padder(labelled.documents, max_words)
        counts = labelled.documents.counts[rows]
        self._heights = bucket_edges(counts, shapes)
        self.buckets = np.searchsorted(self._heights, counts).astype(np.uint8)
        self.lines = labelled.lines[rows]
        self.ids: np.ndarray | None = None
        """The model's id for each stored one, where they differ. The last stands for all later ones."""

    def __len__(self) -> int:
        return len(self._rows)

    def gather(self, batch: np.ndarray, share: np.ndarray) -> tuple[Sentences, Oracle]:
        height = self._heights[self.buckets[batch].max()]
        rows = np.where(share == FILLER, FILLER, self._rows[share])
        index, real = self._padder.places(rows, height)
        picks = np.where(real[:, :1], self._labelled.picks[rows], NO_PICK)
        gains = self._labelled.gains[index] * real[..., None, None]
        sentences = self._padder(rows, height)
        if self.ids is not None:
            sentences = sentences._replace(words=self.ids.take(sentences.words, mode="clip"))
        return sentences, Oracle(picks, gains)
