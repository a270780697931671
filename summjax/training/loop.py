"""The training loop: when to change phase, validate, save and stop."""

import contextlib
import logging
from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
from jax.sharding import Mesh

from summjax.base.errors import InputError
from summjax.data.batches import Batch
from summjax.devices import hosts
from summjax.devices.mesh import put_in_storage
from summjax.devices.process import release_freed_memory
from summjax.devices.runtime import calls_in_flight
from summjax.models import Model
from summjax.runs.checkpoints import Progress
from summjax.runs.config import Config
from summjax.runs.folder import Files, write_files
from summjax.runs.run import Run, named_weights
from summjax.training.checkpointer import Checkpointer
from summjax.training.data import TrainingData
from summjax.training.lock import Check
from summjax.training.meter import Divergence, Meter, Monitor
from summjax.training.metrics_log import MetricsLog
from summjax.training.optimizers import rate_factor
from summjax.training.step import TrainState, initial_state, with_params
from summjax.training.stopping import Budget, Interrupts, StopSync
from summjax.training.updater import Updater, training_batches
from summjax.training.validation import Validator

logger = logging.getLogger(__name__)


class Trainer:
    def __init__(
        self,
        run: Run,
        data: TrainingData,
        validator: Validator | None,
        saved_steps: list[int],
        mesh: Mesh,
        budget: Budget,
    ) -> None:
        self.run, self.config, self.options = run, run.config, run.config.training
        self.validator, self.mesh, self.budget = validator, mesh, budget
        self.checkpoints = Checkpointer(run.folder)
        self.batches = training_batches(self.config, data.train, mesh)
        if saved_steps:
            self.state, self.progress = self.checkpoints.resume(run, saved_steps, mesh)
            if self.progress.best_step not in saved_steps:
                self.progress.best_step = self.progress.best_merit = None
            logger.info("Resuming %s at step %s", run.folder, f"{self.progress.step:,}")
        else:
            first = run.model(self.config.model.at_step(0))
            self.state = initial_state(first, self.config.optimizer, self.options.seed, mesh)()
            if data.first_params:
                self.state = self.state._replace(params=put_in_storage(data.first_params(), mesh))
            if data.word_counts is not None:
                self.state = with_params(first.with_word_counts, mesh)(self.state, data.word_counts)
            self.progress = Progress(first.config.model_dump())
        self._enter_phase()

    def train(self, interrupts: Interrupts, check_lock: Check, files: Callable[[], Files]) -> dict[str, Any]:
        """The run keeps `files` beside its own, unless there is nothing to do."""
        progress, parameters = self.progress, sum(leaf.size for leaf in jax.tree.leaves(self.state.params))
        if reason := self._finished():
            advice = "--steps" if reason == "steps" else "training.patience"
            logger.warning(
                "Nothing to do: the run has ended at step %s; raise %s to go on", f"{progress.step:,}", advice
            )
        else:
            devices, dtype = f"{self.mesh.size} x {jax.devices()[0].device_kind}", jnp.dtype(self.model.dtype)
            logger.info("Training %s parameters on %s in %s", f"{parameters:,}", devices, dtype)
            hosts.on_primary(lambda: self._prepare_folder(files()), "preparing the run", lengthy=True)
            self.stop_sync, self._check_lock = StopSync(self.budget, interrupts), check_lock
            interrupts.defer()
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

    def _prepare_folder(self, files: Files) -> None:
        self.checkpoints.clear_after(self.progress.step)
        write_files(self.run.folder, self.run.files(files))

    def _train_until_stopped(self) -> str:
        progress, options, stop_sync, reason = self.progress, self.options, self.stop_sync, None
        with (
            contextlib.closing(self.checkpoints),
            MetricsLog(self.run.folder, progress.step) as self.log,
            Monitor() as monitor,
            contextlib.closing(self.batches.stream(progress.step, self.budget.steps)) as batches,
        ):
            self.meter = Meter(progress, self.log, monitor, self.budget, self.batches, options.log_every)
            self._compile()
            stop_sync.update(progress.step)
            while reason is None:
                self._update(next(batches))
                stop_sync.update(progress.step)
                reason = self._finished() or ("interrupt" if stop_sync.interrupted else None)
                reason = reason or ("minutes" if stop_sync.time_fraction >= 1 else None)
                scheduled = progress.step % options.validate_every == 0
                validating = self.validator and (scheduled or reason in ("steps", "minutes"))
                saving = progress.step % options.checkpoint_every == 0
                if validating or saving or reason:
                    self.meter.flush()
                    release_freed_memory()  # Validating and saving need memory of other sizes.
                    if validating:
                        self._validate(scheduled)
                        reason = reason or self._finished()
                    if saving or reason or progress.best_step == progress.step:
                        self._save()
                    release_freed_memory()
                    self.meter.restart_clock()
            logger.info("Stopped by %s at step %s", reason, f"{progress.step:,}")
        return reason

    def _finished(self) -> str | None:
        progress, patience = self.progress, self.options.patience
        if progress.step >= self.budget.steps:
            return "steps"
        if not patience or progress.validations_since_best < patience:
            return None
        # A recipe with a phase still to come has not had its chance yet.
        last_phase = self.model.config == self.config.model.at_step(self.budget.steps - 1)
        return "patience" if last_phase and progress.best_criterion == self._criterion() else None

    def _enter_phase(self) -> None:
        self.model = self.run.model(self.config.model.at_step(self.progress.step))
        self.state = with_new_weights(self.state, self.model, self.config, self.mesh)
        self.progress.model = self.model.config.model_dump()
        self.updater = Updater(self.model, self.config, self.mesh)

    def _compile(self) -> None:
        self.updater.compile_ahead(self.state, self.batches, self.progress.step, self.budget.steps)
        self.meter.restart_clock()

    def _update(self, batch: Batch) -> None:
        progress, optimizer = self.progress, self.config.optimizer
        if self.config.model.at_step(progress.step) != self.model.config:
            self.meter.flush()
            self._enter_phase()
            self._compile()
        schedule_step: float = progress.step
        if optimizer.decay_within_minutes and progress.step >= optimizer.warmup_steps:
            by_clock = self.stop_sync.time_fraction * (optimizer.warmup_steps + optimizer.decay_steps)
            schedule_step = max(schedule_step, by_clock)
        factor = rate_factor(optimizer, progress.step, self.batches.per_epoch, progress.stalls)
        self.state, report = self.updater(self.state, batch, progress.step, schedule_step, factor)
        progress.step += 1
        self.meter.add(report)
        if progress.step % self.batches.per_epoch == 0:
            self.state = with_params(self.model.after_epoch, self.mesh)(self.state)

    def _validate(self, scheduled: bool) -> None:
        assert self.validator is not None
        progress, best_by = self.progress, self.options.best_by
        self._check_weights()
        results = self.validator(self.model, self.state.params)
        self.log.record(progress.step, "validation", results)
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
            progress.stalls += scheduled
        shown = "  ".join(f"{name} {value:.4g}" for name, value in results.items())
        logger.info(
            "step %s validation: %s  best step %s", f"{progress.step:,}", shown, f"{progress.best_step:,}"
        )

    def _criterion(self) -> str:
        """Results are comparable only while this stays the same. So new weights start a new contest."""
        data, options = self.config.data, self.options
        sample = (
            options.rouge_examples if options.best_by.startswith("rouge") else options.validation_examples
        )
        limits = (data.max_source_length, data.max_target_length)
        return repr((options.best_by, sample, limits, sorted(named_weights(self.state.params))))

    def _save(self) -> None:
        self._check_weights()
        self._check_lock()
        self.log.publish()
        self.checkpoints.save(self.state, self.progress, self.options.keep_checkpoints)
        if not calls_in_flight():  # Training meanwhile would only share the cores, and add to the memory.
            self.checkpoints.close()

    def _check_weights(self) -> None:
        if not _all_finite(self.state):
            raise Divergence(f"the weights are not finite after step {self.progress.step:,}")


def with_new_weights(state: TrainState, model: Model, config: Config, mesh: Mesh) -> TrainState:
    """`state`, with fresh values for any weights that `model` adds, and for their optimizer state."""
    create = initial_state(model, config.optimizer, config.training.seed, mesh)
    had, needs = set(named_weights(state.params)), set(named_weights(jax.eval_shape(create).params))
    if lost := had - needs:
        raise InputError(
            f"the run has trained weights that this config's model lacks: {', '.join(sorted(lost))}"
        )
    if had == needs:
        return state
    logger.info("Adding the weights: %s", ", ".join(sorted(needs - had)))
    trained = dict(jax.tree.leaves_with_path(state))
    return jax.tree.map_with_path(trained.get, create())


@jax.jit
def _all_finite(tree: Any) -> jax.Array:
    return jnp.array([jnp.isfinite(leaf).all() for leaf in jax.tree.leaves(tree)]).all()
