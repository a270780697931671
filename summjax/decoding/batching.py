"""The search over a stream of sources: sorted by length, in batches of few shapes, on all devices."""

import dataclasses
import functools
import itertools
import logging
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple, TypeVar

import jax
import jax.numpy as jnp
import numpy as np
from jax.sharding import Mesh
from jaxtyping import PyTree

from summjax.data.batches import Structured
from summjax.decoding.beam import NO_RULES, Hypotheses, WordRules, search
from summjax.mesh import BY_EXAMPLE, on_each_device, replicate, shard_examples
from summjax.models import Model
from summjax.runtime import fetched, keep_freed_memory
from summjax.search_config import WEIGHT_KEYS, SearchConfig
from summjax.text.vocabulary import PAD

logger = logging.getLogger(__name__)

T = TypeVar("T")

_BATCHES_SORTED_TOGETHER = 16
_SHORTEST_PADDED_SOURCE = 64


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
        shared = self.params, *replicate((rules.copy_only, rules.exempt, weights), self.mesh)
        shape_of_search = config.model_copy(update=dict.fromkeys(("max_bytes", *WEIGHT_KEYS)))
        run = functools.partial(sharded_search(self.model, shape_of_search, self.mesh, rules.copying), shared)
        count = truncated = 0
        size, together = 1, _BATCHES_SORTED_TOGETHER * config.batch_size * self.mesh.size
        while window := list(itertools.islice(sources, together)):
            rows = [row for _, parts in window for row in parts]
            # Few shapes: a power of two or four for a small job, and whole batches for all of a larger one.
            while size * self.mesh.size < len(rows) and size < config.batch_size:
                size = min((2 if self.tight else 4) * size, config.batch_size)
            found = iter(self._search(run, rows, size * self.mesh.size))
            for source, parts in window:
                yield source, list(itertools.islice(found, len(parts)))
            count, truncated = count + len(window), truncated + sum(row.truncated for row in rows)
        if truncated:
            message = "%s of %s sources were cut to the model's limit of %d tokens"
            logger.warning(message, f"{truncated:,}", f"{count:,}", self.max_source_length)

    def _search(self, run: Any, rows: list[Row], size: int) -> list[Hypotheses]:
        order = sorted(range(len(rows)), key=lambda index: -len(rows[index].ids))
        groups = [order[start : start + size] for start in range(0, len(order), size)]
        running = (run(self._batch([rows[index] for index in group], size)) for group in groups)
        results: dict[int, Hypotheses] = {}
        for group, found in zip(groups, fetched(running), strict=True):
            leaves, structure = jax.tree.flatten(found)
            for place, index in enumerate(group):
                results[index] = jax.tree.unflatten(structure, [leaf[place] for leaf in leaves])
        return [results[index] for index in range(len(rows))]

    def _batch(self, rows: list[Row], size: int) -> PyTree:
        longest = len(rows[0].ids)
        width = max(_SHORTEST_PADDED_SOURCE, 1 << (longest - 1).bit_length())
        if self.tight and width > 256 and longest <= width * 3 // 4:
            width = width * 3 // 4
        ids = np.full((size, min(width, self.max_source_length)), PAD, np.int32)
        restricted = np.zeros(size, bool)
        for place, row in enumerate(rows):
            ids[place, : len(row.ids)], restricted[place] = row.ids, row.restricted
        if rows[0].structure is None:
            return shard_examples((ids, restricted), self.mesh)
        structure = np.zeros((*ids.shape, *rows[0].structure.shape[1:]), np.int32)
        for place, row in enumerate(rows):
            structure[place, : len(row.ids)] = row.structure
        return shard_examples((Structured(ids, structure), restricted), self.mesh)


@functools.lru_cache(maxsize=32)
def sharded_search(model: Model, config: SearchConfig, mesh: Mesh, copying: bool) -> Any:
    """Each device runs a loop of its own, and stops when its own examples are done."""

    def on_device(shared: PyTree, examples: PyTree) -> Hypotheses:
        (params, copy_only, exempt, weights), (ids, restricted) = shared, examples
        if copy_only is not None:
            copy_only = jnp.where(restricted[:, None], copy_only, PAD)
        return search(model, params, ids, config, WordRules(copy_only, exempt, weights, copying))

    return jax.jit(on_each_device(on_device, mesh, BY_EXAMPLE))
