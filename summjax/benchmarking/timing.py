"""Steady-state speed, with compilation counted apart."""

import itertools
import resource
import sys
import time
from collections.abc import Callable
from typing import Any

import jax
import numpy as np
from jax.sharding import Mesh

from summjax.data.batches import Batch, Batches
from summjax.data.store import Pairs
from summjax.mesh import shard_examples
from summjax.models import Model
from summjax.runtime import keep_freed_memory
from summjax.summarizer import Summarizer
from summjax.training.config import Config
from summjax.training.step import add_up, initial_state, training_step

_SHORTEST_MEASUREMENT = 2.0  # Seconds. The batches are repeated until it is over.


def time_training(
    model: Model, config: Config, pairs: Pairs, mesh: Mesh, size: int, count: int
) -> dict[str, Any]:
    """The trainer's own step and input pipeline, on the first `count` batches of a run."""
    options = config.training
    batches = Batches(pairs, config.data, size, multiple=mesh.size * options.accumulate, seed=options.seed)
    state = initial_state(model, config.optimizer, options.seed, mesh)()
    keep_freed_memory()
    update = training_step(
        model,
        config.optimizer,
        mesh,
        seed=options.seed,
        accumulate=options.accumulate,
        label_smoothing=options.label_smoothing,
    )

    def step(batch: Batch) -> Any:
        nonlocal state
        state, report = update(state, shard_examples(batch, mesh), np.int32(0), np.float32(0))
        return report.totals

    shapes = {(batch.source.shape, batch.target.shape): batch for batch in batches.stream(0, count)}
    first, again = (_clock(lambda: add_up(map(step, shapes.values())))[0] for _ in range(2))
    passes = _repeat(lambda: add_up(map(step, batches.stream(0, count))))
    seconds, totals = float(np.mean([seconds for seconds, _ in passes])), passes[0][1]
    return {
        "batch_size": min(size, len(pairs)),
        "examples_per_second": totals.examples / seconds,
        "source_tokens_per_second": totals.source_tokens / seconds,
        "target_tokens_per_second": totals.target_tokens / seconds,
        "compile_seconds": max(first - again, 0.0),
        "peak_memory_bytes": peak_memory(),
    }


def time_decoding(
    summarizer: Summarizer, sources: list[str], size: int, count: int, **options: Any
) -> dict[str, Any]:
    """Text to text, one call for each batch of `size` sources. A call's time is its latency."""
    endless = itertools.cycle(sources)
    batches = [list(itertools.islice(endless, size)) for _ in range(count)]

    def call(batch: list[str]) -> tuple[float, int]:
        return _clock(lambda: sum(result.length for result in summarizer.stream(batch, **options)))

    first, _ = _clock(lambda: list(map(call, batches)))
    passes = _repeat(lambda: list(map(call, batches)))
    latencies, tokens = np.array([calls for _, calls in passes]).reshape(-1, 2).T
    return {
        "batch_size": size,
        "beam_size": options.get("beam_size"),
        "summaries_per_second": size / latencies.mean(),
        "tokens_per_second": tokens.sum() / latencies.sum(),
        "latency_ms": {f"p{rank}": 1000 * np.percentile(latencies, rank) for rank in (50, 90, 99)},
        "calls": len(latencies),
        "compile_seconds": max(first - latencies.sum() / len(passes), 0.0),
        "peak_memory_bytes": peak_memory(),
    }


def peak_memory() -> int:
    """The high-water mark so far: of the accelerator, or on a CPU of the whole process."""
    if statistics := jax.local_devices()[0].memory_stats():
        return statistics["peak_bytes_in_use"]
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)


def _clock(work: Callable[[], Any]) -> tuple[float, Any]:
    start = time.perf_counter()
    result = work()
    return time.perf_counter() - start, result


def _repeat(work: Callable[[], Any]) -> list[tuple[float, Any]]:
    passes, start = list[tuple[float, Any]](), time.perf_counter()
    while not passes or time.perf_counter() - start < _SHORTEST_MEASUREMENT:
        passes.append(_clock(work))
    return passes
