"""The search over a stream of sources: sorted by length, in batches of few shapes, on all devices."""

import functools
import itertools
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple, TypeVar

import jax
import jax.numpy as jnp
import numpy as np
from jax.sharding import Mesh
from jaxtyping import PyTree

from summjax.base.search_config import SMALL_BATCH, WEIGHT_KEYS, SearchConfig
from summjax.data.batches import Structured
from summjax.decoding.beam import NO_RULES, WordRules
from summjax.decoding.hypotheses import Hypotheses
from summjax.decoding.loops import continuous_search, search
from summjax.decoding.stopping import Limits
from summjax.decoding.weights import fast_weights
from summjax.devices.mesh import BY_EXAMPLE, on_each_device, shard_examples
from summjax.devices.process import keep_freed_memory
from summjax.devices.programs import kept
from summjax.devices.runtime import calls_in_flight, tuning
from summjax.models import Model, Seq2Seq
from summjax.text.vocabulary import PAD

T = TypeVar("T")

_SOURCES_SORTED_TOGETHER, _FEWEST_BATCHES, _MOST_BATCHES = 4096, 4, 16
_SHORTEST_PADDED_SOURCE = 64
_LEAST_ROOM = 32
_LARGEST_BATCH, _TOKENS_IN_A_BATCH, _BEAMS_IN_A_BATCH = 1024, 2**17, 8192
_BYTES_FOR_A_WHOLE_BATCH = 2**35
_LARGE_JOB = 16


class Row(NamedTuple):
    """A source, or one part of it."""

    ids: Sequence[int]
    truncated: bool = False
    restricted: bool = False
    """Whether the rules' `copy_only`, one list for all rows, holds for it."""
    structure: np.ndarray | None = None
    """For a model that reads `Structured` sources: a slice for each id."""
    min_length: int = 0


class _Plan(NamedTuple):
    batch_size: int  # Of all devices together.
    batches: int  # In one call.
    threads: int
    slots: int | None  # On each device, if they are refilled.


class BatchedSearch:
    def __init__(
        self,
        model: Model,
        params: PyTree,
        max_source_length: int,
        mesh: Mesh,
        *,
        large_model: bool = False,
        word_order: np.ndarray | None = None,
    ) -> None:
        """For a `large_model`, padding costs more than compiling further shapes."""
        assert isinstance(model, Seq2Seq)
        self.model, self.params, self.max_source_length = model, params, max_source_length
        self.mesh, self.large_model = mesh, large_model
        make_fast = functools.partial(fast_weights, model, params, order=word_order, mesh=mesh)
        self._fast_weights = functools.lru_cache(1)(make_fast)

    def __call__(
        self, sources: Iterator[tuple[T, list[Row]]], config: SearchConfig, rules: WordRules = NO_RULES
    ) -> Iterator[tuple[T, list[Hypotheses]]]:
        """Each source, in order, with the hypotheses of each of its rows, without the batch axis."""
        params, shortlist = self._fast_weights(config.shortlist) if config.fast else (self.params, None)
        keep_freed_memory()
        abandoned = threading.Event()
        windows = self._started(sources, params, config, rules._replace(shortlist=shortlist), abandoned)
        if calls_in_flight():  # The devices search one window while the host reads and writes others.
            windows = (window for window, _ in itertools.pairwise(itertools.chain(windows, [None])) if window)
        try:
            for window, found in windows:
                for source, parts in window:
                    yield source, list(itertools.islice(found, len(parts)))
        finally:
            abandoned.set()  # Or the threads make all calls that wait, and the process can't exit till then.

    def _started(
        self,
        sources: Iterator[tuple[T, list[Row]]],
        params: PyTree,
        config: SearchConfig,
        rules: WordRules,
        abandoned: threading.Event,
    ) -> Iterator[tuple[list[tuple[T, list[Row]]], Iterator[Hypotheses]]]:
        """Each window of sources, once its search has begun."""
        limits = Limits.of(config)
        weights: Any = config.feature_weights and np.array(config.feature_weights, np.float32)
        program = functools.partial(
            sharded_search, self.model, self._shape_of(config), self.mesh, rules.copying
        )
        rules = rules._replace(feature_weights=weights, limits=limits)
        largest = config.batch_size or usual_batch_size(
            self.max_source_length, self.large_model, config.beam_size
        )
        batches = min(max(_SOURCES_SORTED_TOGETHER // largest, _FEWEST_BATCHES), _MOST_BATCHES)
        # Each half reads the whole projection, which only many beams make up for.
        fewest_to_halve = _LARGE_JOB if self.large_model or rules.shortlist else 2 * _LARGE_JOB
        size, refills = 1, False
        while window := list(itertools.islice(sources, batches * largest * self.mesh.size)):
            rows = [row for _, parts in window for row in parts]
            # Few shapes: a power of two or four for a small job, and one shape for all of a larger one.
            while size * self.mesh.size < len(rows) and size < largest:
                size = min((2 if self.large_model else 4) * size, largest)
            refills |= size > 1 and size * self.mesh.size < len(rows) and limits.least < limits.most
            # An interrupt waits for the end of a call, which takes long with a large model.
            plan = self._plan(
                size, (_FEWEST_BATCHES if self.large_model else batches) if refills else 1, fewest_to_halve
            )
            # Barring words for no row is not free. Small jobs do it anyway, and so need only one program.
            needless = size >= _LARGE_JOB and not any(row.restricted for row in rows)
            shared = params, rules._replace(copy_only=None) if needless else rules
            run = functools.partial(_unless, abandoned, program(plan.slots), shared)
            yield window, self._start(run, rows, plan)

    def _shape_of(self, config: SearchConfig) -> SearchConfig:
        """Without what the program gets as arguments or doesn't read, and with room for similar lengths."""
        room = max(_LEAST_ROOM, _power_of_two(config.max_length))
        if self.large_model and room > _LEAST_ROOM and config.max_length <= room * 3 // 4:
            room = room * 3 // 4
        room = max(min(room, self.model.config.longest_summary or room), config.max_length)
        unread = dict.fromkeys(("max_bytes", "batch_size", "fast", "shortlist", *WEIGHT_KEYS))
        limits = {"min_length": 0, "cap_min_length": False, "max_length": room}
        return config.model_copy(update=unread | limits)

    def _plan(self, size: int, batches: int, fewest_to_halve: int) -> _Plan:
        threads = tuning().search_threads if self.mesh.size == 1 and size >= fewest_to_halve else 1
        size = -(-size // threads)
        return _Plan(size * self.mesh.size, batches, threads, size if batches > 1 else None)

    def _start(
        self, run: Callable[[PyTree], Hypotheses], rows: list[Row], plan: _Plan
    ) -> Iterator[Hypotheses]:
        """In other threads, because even on an accelerator a call with a loop holds up its caller."""
        calls, size = list(self._calls(rows, plan)), plan.batch_size * plan.batches
        # Rows are dealt out in turn, so that all devices have as much to do.
        places = np.arange(size).reshape(self.mesh.size, -1).T.ravel()
        threads = ThreadPoolExecutor(plan.threads)
        running = threads.map(run, (self._batch([rows[row] for row in call], places, size) for call in calls))
        threads.shutdown(wait=False)

        def in_order() -> Iterator[Hypotheses]:
            found, where = list(map(jax.device_get, running)), np.empty((2, len(rows)), int)
            for number, call in enumerate(calls):
                where[0, call], where[1, call] = number, places[: len(call)]
            # One at a time: objects that last for a whole window keep the garbage collector busy.
            yield from map(Hypotheses.row, map(found.__getitem__, where[0].tolist()), where[1].tolist())

        return in_order()

    def _calls(self, rows: list[Row], plan: _Plan) -> Iterator[list[int]]:
        """The rows of each call, longest first. Batches of one width are evenly divided into queues."""
        order = sorted(range(len(rows)), key=lambda index: -len(rows[index].ids))
        batches = (order[start : start + plan.batch_size] for start in range(0, len(order), plan.batch_size))
        for _, group in itertools.groupby(batches, lambda batch: self._width(rows[batch[0]])):
            alike = list(group)
            calls = min(len(alike), plan.threads * -(-len(alike) // (plan.threads * plan.batches)))
            queued = list(itertools.chain(*alike))
            yield from (queued[call::calls] for call in range(calls))

    def _width(self, row: Row) -> int:
        return min(max(_SHORTEST_PADDED_SOURCE, _power_of_two(len(row.ids))), self.max_source_length)

    def _batch(self, rows: list[Row], places: np.ndarray, size: int) -> PyTree:
        ids = np.full((size, self._width(rows[0])), PAD, np.int32)
        restricted, min_lengths = np.zeros(size, bool), np.zeros(size, np.int32)
        for place, row in zip(places.tolist(), rows, strict=False):
            ids[place, : len(row.ids)] = row.ids
            restricted[place], min_lengths[place] = row.restricted, row.min_length
        if rows[0].structure is None:
            return shard_examples((ids, restricted, min_lengths), self.mesh)
        structure = np.zeros((*ids.shape, *rows[0].structure.shape[1:]), np.int32)
        for place, row in zip(places, rows, strict=False):
            structure[place, : len(row.ids)] = np.asarray(row.structure)
        return shard_examples((Structured(ids, structure), restricted, min_lengths), self.mesh)


def usual_batch_size(max_source_length: int, large_model: bool = False, beams: int = 1) -> int:
    """For each device, where the config gives none."""
    memory = (jax.local_devices()[0].memory_stats() or {}).get("bytes_limit")  # A CPU tells none.
    if not memory or large_model:
        return SMALL_BATCH
    size = min(
        _TOKENS_IN_A_BATCH // _power_of_two(max_source_length),
        _BEAMS_IN_A_BATCH // _power_of_two(beams),
        _LARGEST_BATCH,
    )
    return max(size // _power_of_two(-(-_BYTES_FOR_A_WHOLE_BATCH // memory)), 1)


def _unless(abandoned: threading.Event, program: Callable[..., Hypotheses], *arguments: PyTree) -> Any:
    return None if abandoned.is_set() else program(*arguments)


def _power_of_two(length: int) -> int:
    return 1 << (length - 1).bit_length()


@functools.lru_cache(maxsize=64)
def sharded_search(model: Seq2Seq, config: SearchConfig, mesh: Mesh, copying: bool, slots: int | None) -> Any:
    """Each device runs a loop of its own: over its batch or, given `slots`, over its queue."""

    def on_device(shared: PyTree, examples: PyTree) -> Hypotheses:
        (params, rules), (source, restricted, min_lengths) = shared, examples
        copy_only = None if rules.copy_only is None else jnp.where(restricted[:, None], rules.copy_only, PAD)
        rules = rules._replace(copy_only=copy_only, copying=copying, min_lengths=min_lengths)
        arguments = model, params, source, config, rules
        return search(*arguments) if slots is None else continuous_search(*arguments, slots)

    program = jax.jit(on_each_device(on_device, mesh, BY_EXAMPLE))
    keeps = slots is None and mesh.size == 1 and type(model).__module__.startswith("summjax.")
    return kept(program, (model, config, copying), Hypotheses) if keeps else program
