"""Length-bucketed batches, as a function of the step number."""

import functools
from collections.abc import Generator
from typing import Any, NamedTuple

import numpy as np

from summjax.data.config import DataConfig
from summjax.data.store import Pairs
from summjax.text.vocabulary import PAD, STOP

FILLER = -1
_MAX_EDGE_CHOICES = 128
_WORTHWHILE_SAVING = 0.03


class Batch(NamedTuple):
    """Extended ids, padded on the right. A filler row is all padding."""

    source: Any  # [B, S]
    target: Any  # [B, T], ending in STOP unless it was cut.
    example: Any  # [B], the pair's number or FILLER. Dropout derives from it, not from the row.


class Batches:
    """Each epoch holds every pair once. Only its last batch can be short, and filler rows complete it."""

    def __init__(
        self, pairs: Pairs, config: DataConfig, size: int, *, multiple: int = 1, seed: int = 0
    ) -> None:
        """`multiple` divides the row count of every batch, and changes nothing but the filler."""
        self.pairs, self._size, self._seed = pairs, min(size, len(pairs)), seed
        self._rows = -(-self._size // multiple) * multiple
        self._source_lengths = np.minimum(pairs.source_lengths, config.max_source_length)
        self._target_lengths = np.minimum(pairs.target_lengths + 1, config.max_target_length)
        self._source_edges = bucket_edges(self._source_lengths, config.source_buckets)
        self._target_edges = bucket_edges(self._target_lengths, config.target_buckets)
        self.per_epoch = -(-len(pairs) // self._size)
        self._plan = functools.lru_cache(maxsize=2)(self._plan_epoch)

    def __getitem__(self, step: int) -> Batch:
        epoch, place = divmod(step, self.per_epoch)
        order, firsts = self._plan(epoch)
        chosen = order[firsts[place] : firsts[place] + self._size]
        starts, full_lengths = self.pairs.starts[chosen], self.pairs.target_lengths[chosen]
        source = self._gather(starts, self._source_lengths[chosen], self._source_edges)
        starts = starts + self.pairs.source_lengths[chosen]
        target = self._gather(starts, self._target_lengths[chosen], self._target_edges)
        uncut = np.flatnonzero(full_lengths < self._target_lengths[chosen])
        target[uncut, full_lengths[uncut]] = STOP
        example = np.full(self._rows, FILLER, np.int32)
        example[: len(chosen)] = chosen
        return Batch(source, target, example)

    def stream(self, start: int, stop: int) -> Generator[Batch]:
        """The batches of steps `start` to `stop - 1`, prepared ahead in the background."""
        import grain  # Half a second that decoding doesn't need.

        dataset = grain.MapDataset.range(start, stop).map(self.__getitem__)
        iterator = iter(dataset.to_iter_dataset(grain.ReadOptions(num_threads=1, prefetch_buffer_size=8)))
        try:
            yield from iterator
        finally:
            iterator.close()

    def _plan_epoch(self, epoch: int) -> tuple[np.ndarray, np.ndarray]:
        """All pairs, shuffled within their buckets, and the place where each batch starts."""
        random = np.random.default_rng([self._seed, epoch])
        shuffled = random.permutation(len(self.pairs))
        row = np.searchsorted(self._source_edges, self._source_lengths)
        column = np.searchsorted(self._target_edges, self._target_lengths)
        bucket = (row * len(self._target_edges) + column).astype(np.uint8)
        order = shuffled[np.argsort(bucket[shuffled], kind="stable")]
        return order, random.permutation(self.per_epoch) * self._size

    def _gather(self, starts: np.ndarray, lengths: np.ndarray, edges: np.ndarray) -> np.ndarray:
        offsets = np.arange(edges[np.searchsorted(edges, lengths.max())])
        ids = np.full((self._rows, len(offsets)), PAD, np.int32)
        window = self.pairs.tokens.take(starts[:, None] + offsets, mode="clip")
        np.copyto(ids[: len(starts)], window, where=offsets < lengths[:, None])
        return ids


def bucket_edges(lengths: np.ndarray, most: int) -> np.ndarray:
    """Up to `most` padded lengths that leave the least padding. Each must be worth its compilation."""
    longest = int(lengths.max())
    choices = np.unique(np.linspace(0, longest, _MAX_EDGE_CHOICES + 1).round().astype(int))
    fitting = np.cumsum(np.bincount(lengths))[choices]
    # bucket_cost[i, j]: the padded size of the lengths above choices[i], up to choices[j].
    bucket_cost = (fitting[None, :] - fitting[:, None]) * choices[None, :].astype(float)
    bucket_cost[np.tril_indices(len(choices))] = np.inf
    cost, edges = bucket_cost[0], [[choice] for choice in choices]
    for _ in range(most - 1):
        total = cost[:, None] + bucket_cost
        if total[:, -1].min() > (1 - _WORTHWHILE_SAVING) * cost[-1]:
            break
        edges = [[*edges[before], choice] for before, choice in zip(total.argmin(0), choices, strict=True)]
        cost = total.min(0)
    return np.array(edges[-1])
