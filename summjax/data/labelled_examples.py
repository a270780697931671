"""Labelled texts as examples for a classifier: tokenized already, and padded to a few widths."""

from typing import Any, NamedTuple

import numpy as np

from summjax.data.batches import FILLER, bucket_edges


class Tokens(NamedTuple):
    """Each is [B, S], padded on the right."""

    ids: Any
    real: Any
    segments: Any


class LabelledTexts(NamedTuple):
    """Example i is `lengths[i]` tokens from `starts[i]` on. Its first segment has `first_lengths[i]`."""

    starts: np.ndarray
    lengths: np.ndarray
    first_lengths: np.ndarray
    classes: np.ndarray
    lines: np.ndarray

    def subset(self, rows: np.ndarray) -> "LabelledTexts":
        return LabelledTexts(*(column[rows] for column in self))


class LabelledExamples:
    def __init__(self, tokens: np.ndarray, texts: LabelledTexts, shapes: int) -> None:
        self._tokens, self._texts, self.lines = tokens, texts, texts.lines
        self._widths = bucket_edges(texts.lengths, shapes)
        self.buckets = np.searchsorted(self._widths, texts.lengths).astype(np.uint8)

    def __len__(self) -> int:
        return len(self.lines)

    def gather(self, batch: np.ndarray, share: np.ndarray) -> tuple[Tokens, np.ndarray]:
        texts, offsets = self._texts.subset(share), np.arange(self._widths[self.buckets[batch]].max())
        real = offsets < (texts.lengths * (share != FILLER))[:, None]
        ids = self._tokens.take(texts.starts[:, None] + offsets, mode="clip") * real
        segments = real & (offsets >= texts.first_lengths[:, None])
        return Tokens(ids, real, segments.astype(np.int32)), texts.classes.astype(np.int32)
