"""Steady-state speed, with compilation counted apart."""

import contextlib
import itertools
import logging
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import jax
import numpy as np
from jax.sharding import Mesh

from summjax.base.memory import peak_resident_bytes
from summjax.base.summarizer import Summarizer
from summjax.data.batches import Batch, Examples
from summjax.models import Model
from summjax.runs.config import Config, load_config
from summjax.training.step import add_up, initial_state
from summjax.training.updater import Updater, training_batches

_SHORTEST_MEASUREMENT = 2.0  # Seconds. The batches are repeated until it is over.
_FEWEST_CALLS = {50: 1, 90: 50, 99: 500}  # So that five calls lie beyond a high percentile.


class Timer(NamedTuple):
    batches: int
    traces: Path | None
    """Where to write a profile of one more batch of each measurement."""

    def training(
        self, model: Model, config: Config, examples: Examples, mesh: Mesh, size: int
    ) -> dict[str, Any]:
        """The trainer's own step and input pipeline, on the first batches of a run."""
        config = load_config(config, {"training.batch_size": size})
        batches, update = training_batches(config, examples, mesh), Updater(model, config, mesh)
        state = initial_state(model, config.optimizer, config.training.seed, mesh)()

        def step(batch: Batch) -> Any:
            nonlocal state
            state, report = update(state, batch, 0, 0)
            return report.totals

        update.compile_ahead(state, batches, 0, self.batches)
        # The first call also imports the input pipeline, loads the program and maps its memory.
        add_up(map(step, batches.stream(0, 1)))
        passes = _repeat(lambda: add_up(map(step, batches.stream(0, self.batches))))
        seconds, totals = float(np.mean([seconds for seconds, _ in passes])), passes[0][1]
        self._trace(f"training_batch_{size}", lambda: add_up([step(batches[0])]))
        return {
            "batch_size": min(size, len(examples)),
            "examples_per_second": totals.examples / seconds,
            "source_tokens_per_second": totals.source_tokens / seconds,
            "target_tokens_per_second": totals.target_tokens / seconds,
            "compile_seconds": update.compile_seconds,
            "peak_memory_bytes": _peak_memory(),
        }

    def decoding(
        self, summarizer: Summarizer, sources: list[str], size: int, **options: Any
    ) -> dict[str, Any]:
        """Text to text, one call for each batch of `size` sources. A call's time is its latency."""
        endless, beams = itertools.cycle(sources), options.get("beam_size")
        batches = [list(itertools.islice(endless, size)) for _ in range(self.batches)]

        def call(batch: list[str]) -> tuple[float, int]:
            return _clock(lambda: sum(result.length for result in summarizer.stream(batch, **options)))

        first, _ = call(batches[0])
        with _without_warnings():
            first += sum(call(batch)[0] for batch in batches[1:])
            passes = _repeat(lambda: list(map(call, batches)))
            self._trace(f"decoding_batch_{size}" + f"_beam_{beams}" * bool(beams), lambda: call(batches[0]))
        latencies, tokens = np.array([calls for _, calls in passes]).reshape(-1, 2).T
        return {
            "batch_size": size,
            "beam_size": beams,
            "summaries_per_second": size / latencies.mean(),
            "tokens_per_second": tokens.sum() / latencies.sum(),
            "mean_length": tokens.mean() / size,
            "latency_ms": _percentiles(1000 * latencies),
            "calls": len(latencies),
            "compile_seconds": max(first - latencies.sum() / len(passes), 0.0),
            "peak_memory_bytes": _peak_memory(),
        }

    def _trace(self, name: str, work: Callable[[], Any]) -> None:
        if self.traces:
            options = jax.profiler.ProfileOptions()
            options.python_tracer_level = 0  # Its millions of events would crowd out the device's.
            with jax.profiler.trace(self.traces / name, create_perfetto_trace=True, profiler_options=options):
                work()


def _percentiles(values: np.ndarray) -> dict[str, float | None]:
    """None for those that too few values would decide."""
    return {
        f"p{rank}": np.percentile(values, rank) if len(values) >= fewest else None
        for rank, fewest in _FEWEST_CALLS.items()
    }


@contextlib.contextmanager
def _without_warnings() -> Iterator[None]:
    """Every call would repeat them."""
    logger = logging.getLogger("summjax")
    level = logger.level
    logger.setLevel(logging.ERROR)
    try:
        yield
    finally:
        logger.setLevel(level)


def _peak_memory() -> int:
    """The high-water mark so far: of the accelerator, or on a CPU of the whole process."""
    statistics = jax.local_devices()[0].memory_stats()
    return statistics["peak_bytes_in_use"] if statistics else peak_resident_bytes()


def _clock(work: Callable[[], Any]) -> tuple[float, Any]:
    start = time.perf_counter()
    result = work()
    return time.perf_counter() - start, result


def _repeat(work: Callable[[], Any]) -> list[tuple[float, Any]]:
    passes, start = list[tuple[float, Any]](), time.perf_counter()
    while not passes or time.perf_counter() - start < _SHORTEST_MEASUREMENT:
        passes.append(_clock(work))
    return passes
