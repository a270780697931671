"""The search over a stream of sources: sorted by length, in batches of few shapes, on all devices."""

import dataclasses
import functools
import itertools
import logging
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple, TypeVar

import jax
import jax.numpy as jnp
import numpy as np
from jax.sharding import Mesh
from jaxtyping import PyTree

from summjax.data.batches import Structured
from summjax.decoding.beam import NO_RULES, Limits, WordRules
from summjax.decoding.hypotheses import Hypotheses
from summjax.decoding.loops import refilling_search, search
from summjax.mesh import BY_EXAMPLE, on_each_device, shard_examples
from summjax.models import Model
from summjax.runtime import keep_freed_memory
from summjax.search_config import WEIGHT_KEYS, SearchConfig
from summjax.text.vocabulary import PAD

logger = logging.getLogger(__name__)

T = TypeVar("T")

_BATCHES_SORTED_TOGETHER = 16
_SHORTEST_PADDED_SOURCE = 64
_LEAST_ROOM = 32
import os
_LANES=int(os.environ.get("LANES",1)); _SPLIT=int(os.environ.get("SPLIT",1)); _REFILL=int(os.environ.get("REFILL",1))


class Row(NamedTuple):
    """A source, or one part of it."""

    ids: Sequence[int]
    truncated: bool = False
    restricted: bool = False
    """Whether the rules' `copy_only`, one list for all rows, holds for it."""
    structure: np.ndarray | None = None
    """For a model that reads `Structured` sources: a slice for each id."""


@dataclasses.dataclass(frozen=True)
class BatchedSearch:
    model: Model
    params: PyTree
    max_source_length: int
    mesh: Mesh
    tight: bool = False
    """For large models, where padding costs more than compiling further shapes."""

    def __call__(
        self, sources: Iterator[tuple[T, list[Row]]], config: SearchConfig, rules: WordRules = NO_RULES
    ) -> Iterator[tuple[T, list[Hypotheses]]]:
        """Each source, in order, with the hypotheses of each of its rows, without the batch axis."""
        keep_freed_memory()
        weights = config.feature_weights and np.array(config.feature_weights, np.float32)
        shared = self.params, rules._replace(feature_weights=weights, copying=None, limits=Limits.of(config))
        program = functools.partial(
            sharded_search, self.model, self._shape_of(config, rules), self.mesh, rules.copying
        )
        count = truncated = 0
        size, together = 1, _BATCHES_SORTED_TOGETHER * config.batch_size * self.mesh.size
        refills = False
        while window := list(itertools.islice(sources, together)):
            rows = [row for _, parts in window for row in parts]
            # Few shapes: a power of two or four for a small job, and whole batches for all of a larger one.
            while size * self.mesh.size < len(rows) and size < config.batch_size:
                size = min((2 if self.tight else 4) * size, config.batch_size)
            refills |= _REFILL and 1 < size < len(rows) / self.mesh.size and Limits.of(config).least < Limits.of(config).most
            s = size // _SPLIT
            run = functools.partial(program(s if refills else None), shared)
            found = iter(self._search(run, rows, s * self.mesh.size, refills))
            for source, parts in window:
                yield source, list(itertools.islice(found, len(parts)))
            count, truncated = count + len(window), truncated + sum(row.truncated for row in rows)
        if truncated:
            message = "%s of %s sources were cut to the model's limit of %d tokens"
            logger.warning(message, f"{truncated:,}", f"{count:,}", self.max_source_length)

    def _shape_of(self, config: SearchConfig, rules: WordRules) -> SearchConfig:
        """Without what the program gets as arguments, or doesn't read."""
        room = _rounded_up(config.max_length, _LEAST_ROOM, 16 if self.tight else None)
        if longest := self.model.config.longest_summary:
            room = max(min(room, longest), config.max_length)
        unread = dict.fromkeys(("max_bytes", "batch_size", "fast", "shortlist", *WEIGHT_KEYS))
        return config.model_copy(update=unread | {"min_length": 0, "cap_min_length": False, "max_length": room})

    def _search(self, run: Callable[[PyTree], Hypotheses], rows: list[Row], size: int, refills: bool) -> list[Hypotheses]:
        order = sorted(range(len(rows)), key=lambda index: -len(rows[index].ids))
        batches = [order[start : start + size] for start in range(0, len(order), size)]
        groups: list[list[int]] = []
        capacity = size * _BATCHES_SORTED_TOGETHER if refills else size
        for _, alike in itertools.groupby(batches, lambda batch: self._width(rows[batch[0]])):
            indices = list(itertools.chain.from_iterable(alike))
            groups += [indices[start : start + capacity] for start in range(0, len(indices), capacity)]

        def results(group: list[int]) -> Iterator[tuple[int, Hypotheses]]:
            # Dealt out in turn, so that all devices have as much to do.
            places = np.arange(capacity).reshape(self.mesh.size, -1).T.ravel()[: len(group)]
            found = jax.device_get(run(self._batch([rows[index] for index in group], places, capacity)))
            return zip(group, jax.tree.map(lambda leaf: leaf[places], found).unstacked(), strict=True)

        with ThreadPoolExecutor(_LANES) as pool:
          found = dict(itertools.chain.from_iterable((pool.map if _LANES>1 else map)(results, groups)))
        return [found[index] for index in range(len(rows))]

    def _width(self, row: Row) -> int:
        width = _rounded_up(len(row.ids), _SHORTEST_PADDED_SOURCE, 128 if self.tight else None)
        return min(width, self.max_source_length)

    def _batch(self, rows: list[Row], places: np.ndarray, size: int) -> PyTree:
        ids, restricted = np.full((size, self._width(rows[0])), PAD, np.int32), np.zeros(size, bool)
        for place, row in zip(places.tolist(), rows, strict=True):
            ids[place, : len(row.ids)], restricted[place] = row.ids, row.restricted
        if rows[0].structure is None:
            return shard_examples((ids, restricted), self.mesh)
        structure = np.zeros((*ids.shape, *rows[0].structure.shape[1:]), np.int32)
        for place, row in zip(places, rows, strict=True):
            structure[place, : len(row.ids)] = row.structure
        return shard_examples((Structured(ids, structure), restricted), self.mesh)


def _rounded_up(length: int, least: int, finest: int | None) -> int:
    """A power of two; or with `finest`, one of up to four multiples of that between two powers."""
    power = max(least, 1 << (length - 1).bit_length())
    unit = power if finest is None else min(power, max(finest, power // 8))
    return max(least, -(-length // unit) * unit)


@functools.lru_cache(maxsize=64)
def sharded_search(model: Model, config: SearchConfig, mesh: Mesh, copying: bool, slots: int | None) -> Any:
    """Each device runs a loop of its own: over its batch or, given `slots`, over its queue."""

    def on_device(shared: PyTree, examples: PyTree) -> Hypotheses:
        (params, rules), (source, restricted) = shared, examples
        copy_only = None if rules.copy_only is None else jnp.where(restricted[:, None], rules.copy_only, PAD)
        arguments = model, params, source, config, rules._replace(copy_only=copy_only, copying=copying)
        return search(*arguments) if slots is None else refilling_search(*arguments, slots)

    return jax.jit(on_each_device(on_device, mesh, BY_EXAMPLE))
