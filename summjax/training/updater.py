"""The training step and its batches, as a config sets them up, with a program for each batch shape."""

import os
import time
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import jax
import numpy as np
from jax.sharding import Mesh

from summjax.data.batches import Batch, Batches, Examples, Share
from summjax.devices.mesh import host_share, shard_examples
from summjax.devices.process import keep_freed_memory, release_freed_memory
from summjax.models import Model
from summjax.runs.config import Config
from summjax.training.step import StepReport, TrainState, training_step
from summjax.training.tasks import TASKS

_STEPS_LOOKED_AHEAD = 200
_COMPILERS = max((os.cpu_count() or 1) // 4, 1)  # Each uses several cores, and its own memory.


def training_batches(config: Config, examples: Examples, mesh: Mesh) -> Batches:
    options = config.training
    share = Share(*(options.accumulate * parts for parts in host_share(mesh)))
    return Batches(examples, options.batch_size, share=share, seed=options.seed)


class Updater:
    def __init__(self, model: Model, config: Config, mesh: Mesh) -> None:
        options, objective = config.training, TASKS[config.task].objective(config)
        self._step = training_step(
            model, objective, config.optimizer, mesh, seed=options.seed, accumulate=options.accumulate
        )
        self._mesh = mesh
        self._programs: dict[tuple[Any, ...], Any] = {}
        self.compile_seconds = 0.0

    def compile_ahead(self, state: TrainState, batches: Batches, start: int, stop: int) -> None:
        """Compiling between steps would scatter the compiler's memory through the steps' own."""
        self._compile(state, map(batches.__getitem__, range(start, min(stop, start + _STEPS_LOOKED_AHEAD))))
        keep_freed_memory()

    def __call__(
        self, state: TrainState, batch: Batch, step: int, schedule_step: float, rate_factor: float = 1.0
    ) -> tuple[TrainState, StepReport]:
        """Consumes `state`, and may return before the devices are done."""
        if _shape(batch) not in self._programs:
            self._compile(state, [batch])
        return self._programs[_shape(batch)](state, *self._arguments(batch, step, schedule_step, rate_factor))

    def traced(self, state: TrainState, batch: Batch) -> jax.stages.Traced:
        return self._step.trace(state, *self._arguments(batch, 0, 0, 0))

    def _compile(self, state: TrainState, batches: Iterable[Batch]) -> None:
        started, new = time.monotonic(), {_shape(batch): batch for batch in batches}
        with ThreadPoolExecutor(_COMPILERS) as pool:  # The next shape is traced while these compile.
            compiling = {
                shape: pool.submit(self.traced(state, batch).lower().compile)
                for shape, batch in new.items()
                if shape not in self._programs
            }
        self._programs |= {shape: program.result() for shape, program in compiling.items()}
        release_freed_memory()
        self.compile_seconds += time.monotonic() - started

    def _arguments(self, batch: Batch, step: int, *rate: float) -> tuple[Any, ...]:
        return shard_examples(batch, self._mesh), np.int32(step), *map(np.float32, rate)


def _shape(batch: Batch) -> tuple[Any, ...]:
    return tuple(leaf.shape for leaf in jax.tree.leaves(batch))
