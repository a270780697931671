"""From a run's checkpoints to a summarizer, or to the state that training continues from."""

import logging
from pathlib import Path

import jax
from jax.sharding import Mesh

from summjax.decoding.neural import NeuralSummarizer
from summjax.errors import InputError
from summjax.models import Model, ModelConfig, build_model
from summjax.runtime import compute_type
from summjax.training.checkpoints import Checkpoints, Progress
from summjax.training.config import Config
from summjax.training.run import Run
from summjax.training.step import TrainState, initial_state

logger = logging.getLogger(__name__)


def model_of(run: Run, config: ModelConfig) -> Model:
    return build_model(config, len(run.vocabulary), compute_type(run.config.precision))


def summarizer_of(run: Run, model: Model, params: object, mesh: Mesh) -> NeuralSummarizer:
    limit = run.config.data.max_source_length
    return NeuralSummarizer(model, params, run.vocabulary, run.conventions, limit, run.config.decoding, mesh)


def locate(path: Path) -> tuple[Run, int | None]:
    """The run that `path` is, or else the run and the step of the checkpoint that it is."""
    path = path.absolute()
    if path.name.isdecimal() and path.parent.name == "checkpoints" and not Run.exists(path):
        return Run.open(path.parents[1]), int(path.name)
    return Run.open(path), None


def load_summarizer(run: Run, step: int | None, mesh: Mesh) -> NeuralSummarizer:
    """With the weights of `step`; by default the best, or the latest if nothing was validated."""
    checkpoints = Checkpoints(run.folder)

    def read(step: int) -> NeuralSummarizer:
        model, layout = _saved_layout(run, checkpoints.progress(step), mesh)
        return summarizer_of(run, model, checkpoints.restore(step, params=layout.params)["params"], mesh)

    if step is not None:
        if step not in checkpoints.steps():
            raise InputError(f"{run.folder}: no checkpoint of step {step}; it has {checkpoints.steps()}")
        return checkpoints.first_readable([step], read)
    newest_first = checkpoints.steps()[::-1]
    best = checkpoints.first_readable(newest_first, checkpoints.progress).best_step
    return checkpoints.first_readable(sorted(newest_first, key=lambda step: step != best), read)


def resume(run: Run, checkpoints: Checkpoints, mesh: Mesh) -> tuple[TrainState, Progress]:
    def read(step: int) -> tuple[TrainState, Progress]:
        progress = checkpoints.progress(step)
        _, layout = _saved_layout(run, progress, mesh)
        return TrainState(**checkpoints.restore(step, **layout._asdict())), progress

    return checkpoints.first_readable(checkpoints.steps()[::-1], read)


def grow(state: TrainState, model: Model, config: Config, mesh: Mesh) -> TrainState:
    """`state`, with fresh values for any weights that `model` adds, and for their optimizer state."""
    create = initial_state(model, config.optimizer, config.training.seed, mesh)
    had, needs = weight_names(state.params), weight_names(jax.eval_shape(create).params)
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
    model = model_of(
        run, Config.parse({"model": progress.model}, f"{run.folder}, step {progress.step}").model
    )
    return model, initial_state(model, run.config.optimizer, 0, mesh).eval_shape()


def weight_names(params: object) -> set[str]:
    return {
        jax.tree_util.keystr(path, simple=True, separator="/")
        for path, _ in jax.tree.leaves_with_path(params)
    }
