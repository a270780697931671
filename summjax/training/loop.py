"""The training loop: all that has to do with clocks, files and decisions."""

import collections
import contextlib
import dataclasses
import logging
import math
import time
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax.sharding import Mesh

from summjax.data.batches import FILLER, Batch, Batches
from summjax.data.store import Pairs
from summjax.errors import InputError
from summjax.mesh import shard_examples
from summjax.models import Totals
from summjax.runtime import calls_in_flight, keep_freed_memory
from summjax.training.checkpoints import Checkpoints, Progress
from summjax.training.interrupts import deferred_interrupts
from summjax.training.monitor import Monitor
from summjax.training.restore import grow, model_of, resume, weight_names
from summjax.training.run import Run
from summjax.training.step import StepReport, add_up, initial_state, means, training_step
from summjax.training.validation import Validator

logger = logging.getLogger(__name__)


@dataclasses.dataclass(frozen=True)
class Budget:
    steps: int
    started: float
    seconds: float | None

    def elapsed(self) -> float:
        return time.monotonic() - self.started

    def share_of_time(self) -> float:
        return self.elapsed() / self.seconds if self.seconds else 0.0


class _InFlight(NamedTuple):
    step: int
    report: StepReport
    examples: np.ndarray


class Trainer:
    def __init__(
        self,
        run: Run,
        pairs: Pairs,
        validator: Validator | None,
        checkpoints: Checkpoints,
        mesh: Mesh,
        budget: Budget,
    ) -> None:
        self.run, self.validator, self.checkpoints, self.mesh, self.budget = (
            run,
            validator,
            checkpoints,
            mesh,
            budget,
        )
        self.config, self.options = run.config, run.config.training
        multiple = mesh.size * self.options.accumulate
        self.batches = Batches(
            pairs, self.config.data, self.options.batch_size, multiple=multiple, seed=self.options.seed
        )
        if checkpoints.steps():
            self.state, self.progress = resume(run, checkpoints, mesh)
            if self.progress.best_step not in checkpoints.steps():
                self.progress.best_step = self.progress.best_merit = None
            logger.info("Resuming %s at step %s", run.folder, f"{self.progress.step:,}")
        else:
            first = self.config.model.at_step(0)
            self.state = initial_state(model_of(run, first), self.config.optimizer, self.options.seed, mesh)()
            self.progress = Progress(first.model_dump())
        self._enter_phase()
        self._in_flight: collections.deque[_InFlight] = collections.deque()
        self._unlogged: list[Totals] = []
        self._first_step, self._first_seconds = self.progress.step, self.progress.seconds

    def train(self) -> dict[str, Any]:
        progress, parameters = self.progress, sum(leaf.size for leaf in jax.tree.leaves(self.state.params))
        if reason := self._finished():
            advice = "--steps" if reason == "steps" else "training.patience"
            logger.warning(
                "Nothing to do: the run has ended at step %s; raise %s to go on", f"{progress.step:,}", advice
            )
        else:
            devices, dtype = f"{self.mesh.size} x {jax.devices()[0].device_kind}", jnp.dtype(self.model.dtype)
            logger.info("Training %s parameters on %s in %s", f"{parameters:,}", devices, dtype)
            self.checkpoints.set_aside_after(progress.step)
            self.run.save()
            keep_freed_memory()
            reason = self._train_until_stopped()
        return {
            "steps": progress.step,
            "examples": progress.examples,
            "examples_per_second": progress.examples / progress.seconds,
            "validation_loss": progress.validation_loss,
            "best_step": progress.best_step,
            "stopped_by": reason,
            "parameters": parameters,
        }

    def _train_until_stopped(self) -> str:
        progress, options, reason = self.progress, self.options, None
        with (
            deferred_interrupts() as interrupts,
            Monitor(self.run.folder, progress.step) as self.monitor,
            contextlib.closing(self.batches.stream(progress.step, self.budget.steps)) as batches,
        ):
            self.monitor.callback(self.checkpoints.finish)
            while reason is None:
                self._update(next(batches))
                reason = "interrupt" if interrupts else self._finished()
                reason = reason or ("minutes" if self.budget.share_of_time() >= 1 else None)
                scheduled = progress.step % options.validate_every == 0
                validating = self.validator and (scheduled or reason in ("steps", "minutes"))
                saving = progress.step % options.checkpoint_every == 0
                if validating or saving or reason:
                    self._settle(0, log=bool(validating or reason))
                    if validating:
                        self._validate(scheduled)
                        reason = reason or self._finished()
                    if saving or reason or progress.best_step == progress.step:
                        self._save()
                    self._clock = time.monotonic()
            logger.info("Stopped by %s at step %s", reason, f"{progress.step:,}")
        return reason

    def _finished(self) -> str | None:
        progress, patience = self.progress, self.options.patience
        if progress.step >= self.budget.steps:
            return "steps"
        # A recipe with a phase still to come has not had its chance yet.
        last_phase = self.model.config == self.config.model.at_step(self.budget.steps - 1)
        stalled = (
            patience
            and progress.best_criterion == self._criterion()
            and progress.validations_since_best >= patience
        )
        return "patience" if stalled and last_phase else None

    def _enter_phase(self) -> None:
        self.model = model_of(self.run, self.config.model.at_step(self.progress.step))
        self.state = grow(self.state, self.model, self.config, self.mesh)
        self.progress.model = self.model.config.model_dump()
        self._step = training_step(
            self.model,
            self.config.optimizer,
            self.mesh,
            seed=self.options.seed,
            accumulate=self.options.accumulate,
            label_smoothing=self.options.label_smoothing,
        )
        self._compiled: dict[tuple[int, int], Any] = {}
        self._clock = time.monotonic()

    def _update(self, batch: Batch) -> None:
        progress, optimizer = self.progress, self.config.optimizer
        if self.config.model.at_step(progress.step) != self.model.config:
            self._settle(0, log=True)
            self._enter_phase()
        by_clock = self.budget.share_of_time() * (optimizer.warmup_steps + optimizer.decay_steps)
        by_clock *= optimizer.decay_within_minutes and progress.step >= optimizer.warmup_steps
        arguments = (
            shard_examples(batch, self.mesh),
            np.int32(progress.step),
            np.float32(max(progress.step, by_clock)),
        )
        shape = (batch.source.shape[1], batch.target.shape[1])
        if shape not in self._compiled:
            self._settle(0)
            self._compiled[shape] = self._step.lower(self.state, *arguments).compile()
            self._clock = time.monotonic()
        self.state, report = self._compiled[shape](self.state, *arguments)
        progress.step += 1
        self._in_flight.append(_InFlight(progress.step, report, batch.example))
        self._settle(calls_in_flight())

    def _settle(self, leave: int, *, log: bool = False) -> None:
        """Waits for all but the last `leave` steps, and accounts for them."""
        progress = self.progress
        while len(self._in_flight) > leave:
            step, report, examples = self._in_flight.popleft()
            report = jax.device_get(report)
            loss = float(report.totals.per_example["loss"] / report.totals.examples)
            if not (math.isfinite(loss) and math.isfinite(report.gradient_norm)):
                lines = ", ".join(
                    map(str, sorted(self.batches.pairs.lines[examples[examples != FILLER]])[:16])
                )
                raise _divergence(
                    f"step {step:,} has a loss or gradient that is not finite (training lines {lines})"
                )
            now = time.monotonic()
            progress.seconds, self._clock = progress.seconds + now - self._clock, now
            progress.examples += int(report.totals.examples)
            self._unlogged.append(report.totals)
            speed = progress.examples / progress.seconds
            if step % self.options.log_every == 0 or (log and not self._in_flight):
                rates = {
                    "gradient_norm": float(report.gradient_norm),
                    "learning_rate": float(report.learning_rate),
                }
                self.monitor.record(
                    step, "train", means(add_up(self._unlogged)) | rates | {"examples_per_second": speed}
                )
                self._unlogged.clear()
            self.monitor.show(step, loss, speed, self.budget.elapsed(), self._seconds_left(step))

    def _seconds_left(self, step: int) -> float:
        budget, per_step = (
            self.budget,
            (self.progress.seconds - self._first_seconds) / (step - self._first_step),
        )
        by_clock = max(budget.seconds - budget.elapsed(), 0) if budget.seconds else math.inf
        return min((budget.steps - step) * per_step, by_clock)

    def _validate(self, scheduled: bool) -> None:
        assert self.validator is not None
        progress, best_by = self.progress, self.options.best_by
        self._check_weights()
        results = self.validator(self.model, self.state.params)
        self.monitor.record(progress.step, "validation", results)
        progress.validation_loss = results["loss"]
        merit = -results["loss"] if best_by == "loss" else results[best_by]
        if progress.best_step is not None and progress.best_criterion != self._criterion():
            logger.info(
                "Earlier validations no longer compare; their best, step %d, is kept", progress.best_step
            )
            progress.former_best_steps.append(progress.best_step)
            progress.best_merit = None
        if progress.best_merit is None or merit > progress.best_merit:
            progress.best_step, progress.best_merit = progress.step, merit
            progress.best_criterion = self._criterion()
            progress.validations_since_best = 0
        else:
            progress.validations_since_best += scheduled
        shown = "  ".join(f"{name} {value:.4g}" for name, value in results.items())
        logger.info(
            "step %s validation: %s  best step %s", f"{progress.step:,}", shown, f"{progress.best_step:,}"
        )

    def _criterion(self) -> str:
        """Results are comparable only while this stays the same. So new weights start a new contest."""
        data, options = self.config.data, self.options
        sample = options.validation_examples if options.best_by == "loss" else options.rouge_examples
        limits = (data.max_source_length, data.max_target_length)
        return repr((options.best_by, sample, limits, sorted(weight_names(self.state.params))))

    def _save(self) -> None:
        self._check_weights()
        self.checkpoints.save(self.state, self.progress, self.options.keep_checkpoints)

    def _check_weights(self) -> None:
        if not _all_finite(self.state):
            raise _divergence(f"the weights are not finite after step {self.progress.step:,}")


@jax.jit
def _all_finite(tree: Any) -> jax.Array:
    return jnp.array([jnp.isfinite(leaf).all() for leaf in jax.tree.leaves(tree)]).all()


def _divergence(cause: str) -> InputError:
    return InputError(f"{cause}; earlier checkpoints are intact. Resume with a lower optimizer.learning_rate")
