"""Length-bucketed batches, as a function of the step number."""

import functools
from collections.abc import Generator
from typing import Any, NamedTuple, Protocol

import numpy as np

FILLER = -1
_MAX_EDGE_CHOICES = 128
_WORTHWHILE_SAVING = 0.03


class Structured(NamedTuple):
    """Sources that carry more than their ids, such as a graph. Only the model knows what it means."""

    ids: Any  # [B, S]
    structure: Any  # [B, S, ...], integers, padded with zeros as the ids are.


def ids_of(source: Any) -> Any:
    return source.ids if isinstance(source, Structured) else source


class Batch(NamedTuple):
    """For a generating model: extended ids, padded on the right. A filler row is all padding."""

    source: Any  # [B, S], or Structured.
    target: Any  # [B, T], ending in STOP unless it was cut.
    example: Any  # [B], the example's number or FILLER. Dropout derives from it, not from the row.


class Examples(Protocol):
    """What a model trains on."""

    lines: np.ndarray
    """Where each example stands in its file."""
    buckets: np.ndarray
    """Small integers. Examples with the same one are batched together."""

    def __len__(self) -> int: ...

    def gather(self, batch: np.ndarray, share: np.ndarray) -> tuple[Any, Any]:
        """The sources and targets of `share`, which may hold FILLER, padded to suit all of `batch`."""


class Share(NamedTuple):
    """The parts from `start` up to `stop` of each batch, which filler rows bring to `parts` equal ones."""

    start: int = 0
    stop: int = 1
    parts: int = 1


WHOLE = Share()


class Batches:
    """Each epoch holds every example once. Only its last batch can be short, and filler rows complete it."""

    def __init__(self, examples: Examples, size: int, *, share: Share = WHOLE, seed: int = 0) -> None:
        self.examples, self._size, self._seed = examples, min(size, len(examples)), seed
        part = -(-self._size // share.parts)
        self._rows, self._own_rows = part * share.parts, slice(part * share.start, part * share.stop)
        self.per_epoch = -(-len(examples) // self._size)
        self._plan = functools.lru_cache(maxsize=2)(self._plan_epoch)

    def __getitem__(self, step: int) -> Batch:
        chosen = self.chosen(step)
        rows = np.full(self._rows, FILLER, np.int32)
        rows[: len(chosen)] = chosen
        return Batch(*self.examples.gather(chosen, rows[self._own_rows]), rows[self._own_rows])

    def chosen(self, step: int) -> np.ndarray:
        """The examples of the whole batch, whichever hosts have them."""
        epoch, place = divmod(step, self.per_epoch)
        order, firsts = self._plan(epoch)
        return order[firsts[place] : firsts[place] + self._size]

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
        """All examples, shuffled within their buckets, and the place where each batch starts."""
        random = np.random.default_rng([self._seed, epoch])
        shuffled = random.permutation(len(self.examples))
        order = shuffled[np.argsort(self.examples.buckets[shuffled], kind="stable")]
        return order, random.permutation(self.per_epoch) * self._size


def evenly_spaced(count: int, most: int) -> np.ndarray:
    taken = min(count, most)
    return np.arange(taken) * count // max(taken, 1)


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
