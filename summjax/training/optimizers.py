"""Optimizers and learning-rate schedules, from optax."""

from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import optax
from jaxtyping import Array, Float

from summjax.runs.config import OptimizerConfig

_MEANS_COMPARED = 3


class _Plateau(NamedTuple):
    steps: Array
    total: Array  # Of the losses since the last mean.
    means: Float[Array, " 3"]
    factor: Array


def update_direction(config: OptimizerConfig) -> optax.GradientTransformationExtraArgs:
    """All of the update but the learning rate. `update` takes the batch's mean loss as `value`.

    The state's layout depends only on the optimizer's name.
    """
    return optax.with_extra_args_support(_direction(config))


def rate_factor(config: OptimizerConfig, step: int, steps_per_epoch: int, failed_validations: int) -> float:
    """What the halvings leave of the scheduled rate after `step` updates."""
    halvings = failed_validations if config.halve_on_stall else 0
    if config.halve_after_epochs:
        halvings += max(step // steps_per_epoch - config.halve_after_epochs + 1, 0)
    return 0.5**halvings


def _direction(config: OptimizerConfig) -> optax.GradientTransformation:
    match config.name:
        case "adadelta":
            return optax.scale_by_adadelta(config.beta2)
        case "adagrad":
            return optax.scale_by_rss(config.initial_accumulator, eps=0.0)
        case "sgd":
            return optax.trace(config.momentum)
        case "decaying_sgd":
            return _watch_for_plateaus(config.plateau_steps, config.plateau_factor)
        case "rmsprop":
            return optax.chain(
                optax.scale_by_rms(config.beta2, initial_scale=1.0), optax.trace(config.momentum)
            )
        case "adam":
            return optax.scale_by_adam(config.beta1, config.beta2)
        case "adamw":
            decay = optax.add_decayed_weights(config.weight_decay, mask=_matrices)
            return optax.chain(optax.scale_by_adam(config.beta1, config.beta2), decay)


def learning_rate_schedule(config: OptimizerConfig) -> optax.Schedule:
    """`decay_steps` counts from the end of the warm-up."""
    peak, end = config.learning_rate, config.final_fraction
    steps, warmup = config.decay_steps, config.warmup_steps
    match config.schedule:
        case "constant":
            decay = optax.constant_schedule(peak)
        case "linear":
            decay = optax.linear_schedule(peak, peak * end, steps)
        case "cosine":
            decay = optax.cosine_decay_schedule(peak, steps, end)
        case "exponential":
            decay = optax.exponential_decay(peak, steps, max(end, 1e-8), end_value=peak * end)
        case "inverse_sqrt":
            decay = lambda step: peak * (1 + jnp.maximum(step, 0) / max(warmup, 1)) ** -0.5  # noqa: E731
    if not warmup:
        return decay
    return optax.join_schedules([optax.linear_schedule(peak / (warmup + 1), peak, warmup), decay], [warmup])


def _watch_for_plateaus(window: int, decay: float) -> optax.GradientTransformationExtraArgs:
    """Shrinks the updates whenever the mean loss of `window` steps exceeds each of the three before."""

    def init(params: optax.Params) -> _Plateau:
        never_exceeded = jnp.full(_MEANS_COMPARED, jnp.finfo(jnp.float32).max)
        return _Plateau(jnp.int32(0), jnp.float32(0), never_exceeded, jnp.float32(1))

    def update(updates: optax.Updates, state: Any, params: Any = None, *, value: Array) -> Any:
        state = state._replace(steps=state.steps + 1, total=state.total + value)
        mean = state.total / state.steps
        factor = state.factor * jnp.where(mean > state.means.max(), decay, 1)
        restarted = _Plateau(jnp.int32(0), jnp.float32(0), jnp.append(state.means[1:], mean), factor)
        return optax.tree.scale(state.factor, updates), optax.tree.where(
            state.steps >= window, restarted, state
        )

    return optax.GradientTransformationExtraArgs(init, update)


def _matrices(params: optax.Params) -> optax.Params:
    return jax.tree.map_with_path(lambda path, leaf: leaf.ndim > 1 and path[-1].key != "bias", params)
