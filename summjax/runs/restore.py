"""From stored weights to a summarizer, or to the state that training continues from."""

import logging
from typing import NamedTuple

import jax
from jax.sharding import Mesh
from jaxtyping import PyTree

from summjax.base.errors import InputError
from summjax.base.summarizer import Summarizer
from summjax.devices import hosts
from summjax.devices.runtime import compute_type
from summjax.models import Model, ModelConfig, build_model
from summjax.runs.checkpoints import Checkpoints, Progress, is_damage
from summjax.runs.config import Config
from summjax.runs.folder import CONFIG, WEIGHTS, Manifest, read_weights
from summjax.runs.run import Run
from summjax.training.step import TrainState, initial_state
from summjax.training.tasks import TASKS

logger = logging.getLogger(__name__)


class Trained(NamedTuple):
    model: Model
    params: PyTree


def model_of(run: Run, config: ModelConfig) -> Model:
    return build_model(config, run.vocabulary_size, compute_type(run.config.precision))


def summarizer_of(run: Run, model: Model, params: PyTree, mesh: Mesh) -> Summarizer:
    return TASKS[run.config.task].summarizer(run, model, params, mesh)


def load_weights(run: Run, step: int | None, mesh: Mesh) -> Trained:
    """Those of an export, or of `step`; by default the best, or the latest if nothing was validated."""
    manifest, checkpoints = Manifest.read(run.folder), Checkpoints(run.folder)
    if manifest.weights_digest and step is None:
        return _exported(run, manifest)

    def read(step: int) -> Trained:
        progress = checkpoints.progress(step)
        model, layout = _saved_layout(run, progress, mesh)
        parts = checkpoints.restore(step, params=layout.params)
        progress.verify(parts)
        return Trained(model, parts["params"])

    if step is not None:
        if step not in checkpoints.steps():
            raise InputError(f"{run.folder}: no checkpoint of step {step}; it has {checkpoints.steps()}")
        return checkpoints.first_readable([step], read)
    newest_first = checkpoints.steps()[::-1]
    best = checkpoints.first_readable(newest_first, checkpoints.progress).best_step
    return checkpoints.first_readable(sorted(newest_first, key=lambda step: step != best), read)


def _exported(run: Run, manifest: Manifest) -> Trained:
    model, arrays = model_of(run, run.config.model), read_weights(run.folder, manifest)
    layout = jax.eval_shape(model.initial_params)
    needed = named_weights(layout)
    for name in sorted(needed.keys() | arrays.keys()):
        if name not in needed or name not in arrays or needed[name].shape != arrays[name].shape:
            raise InputError(f"{run.folder}: {WEIGHTS} and the model in {CONFIG} disagree about {name}")
    return Trained(model, jax.tree.unflatten(jax.tree.structure(layout), map(arrays.get, needed)))


def resume(run: Run, checkpoints: Checkpoints, steps: list[int], mesh: Mesh) -> tuple[TrainState, Progress]:
    """From the latest of `steps` that every host can read."""

    def read(step: int) -> tuple[TrainState, Progress]:
        failure = None
        try:
            progress = checkpoints.progress(step)
            parts = checkpoints.restore(step, **_saved_layout(run, progress, mesh)[1]._asdict())
        except Exception as error:
            if not is_damage(error):
                raise
            failure = error
        if any(hosts.exchange(failure is not None, "reading the checkpoint")):
            raise failure or ValueError("another host's part is damaged")
        progress.verify(parts)
        return TrainState(**parts), progress

    return checkpoints.first_readable(steps[::-1], read)


def grow(state: TrainState, model: Model, config: Config, mesh: Mesh) -> TrainState:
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


def _saved_layout(run: Run, progress: Progress, mesh: Mesh) -> tuple[Model, TrainState]:
    model = model_of(run, type(run.config.model).model_validate(progress.model))
    return model, initial_state(model, run.config.optimizer, 0, mesh).eval_shape()


def named_weights(params: PyTree) -> dict[str, jax.Array]:
    return {
        jax.tree_util.keystr(path, simple=True, separator="/"): leaf
        for path, leaf in jax.tree.leaves_with_path(params)
    }
