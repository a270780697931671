"""Token pairs as examples for a generating model: cut to the limits, and padded to a few shapes."""

from typing import Any

import numpy as np

from summjax.base.errors import InputError
from summjax.data.batches import FILLER, Structured, bucket_edges
from summjax.data.config import DataConfig
from summjax.data.store import Pairs
from summjax.text.vocabulary import PAD, STOP


class PairExamples:
    def __init__(self, pairs: Pairs, config: DataConfig) -> None:
        """With explicit `buckets`, pairs that fit none are left out."""
        limits = (config.max_source_length, config.max_target_length)
        if config.buckets:
            pairs, self.buckets = _first_that_fits(pairs, config.buckets)
        self.pairs, self.lines = pairs, pairs.lines
        self._lengths = (
            np.minimum(pairs.source_lengths, limits[0]),
            np.minimum(pairs.target_lengths + 1, limits[1]),
        )
        if config.buckets:
            self._shapes = np.minimum(config.buckets, limits)
        else:
            edges = list(map(bucket_edges, self._lengths, (config.source_buckets, config.target_buckets)))
            row, column = (np.searchsorted(edges[side], self._lengths[side]) for side in (0, 1))
            self.buckets = (row * len(edges[1]) + column).astype(np.uint8)
            self._shapes = np.array([(source, target) for source in edges[0] for target in edges[1]])

    def __len__(self) -> int:
        return len(self.pairs)

    def gather(self, batch: np.ndarray, share: np.ndarray) -> tuple[Any, np.ndarray]:
        source_width, target_width = self._shapes[self.buckets[batch]].max(0)
        source_lengths, target_lengths = (lengths[share] * (share != FILLER) for lengths in self._lengths)
        starts, full_lengths = self.pairs.starts[share], self.pairs.target_lengths[share]
        source = self._padded(starts, source_lengths, source_width)
        target = self._padded(starts + self.pairs.source_lengths[share], target_lengths, target_width)
        uncut = np.flatnonzero(full_lengths < target_lengths)
        target[uncut, full_lengths[uncut]] = STOP
        if self.pairs.structures:
            return Structured(source, self.pairs.structures.gather(share, source_width)), target
        return source, target

    def _padded(self, starts: np.ndarray, lengths: np.ndarray, width: int) -> np.ndarray:
        offsets = np.arange(width)
        window = self.pairs.tokens.take(starts[:, None] + offsets, mode="clip")
        return np.where(offsets < lengths[:, None], window, np.int32(PAD))


def _first_that_fits(pairs: Pairs, buckets: tuple[tuple[int, int], ...]) -> tuple[Pairs, np.ndarray]:
    chosen = np.full(len(pairs), -1, np.int16)
    for number, (source, target) in reversed(list(enumerate(buckets))):
        chosen[(pairs.source_lengths <= source) & (pairs.target_lengths < target)] = number
    kept = np.flatnonzero(chosen >= 0)
    if not len(kept):
        raise InputError("no training pair fits any of data.buckets")
    return pairs.subset(kept), chosen[kept]
