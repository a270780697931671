"""Optimizers and learning-rate schedules, from optax."""

from typing import Literal

import jax
import jax.numpy as jnp
import optax
from pydantic import NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt

from summjax.settings import Fraction, Settings


class OptimizerConfig(Settings):
    """The defaults are See et al.'s."""

    name: Literal["adagrad", "adam", "adamw", "sgd"] = "adagrad"
    learning_rate: PositiveFloat = 0.15
    clip_norm: PositiveFloat | None = 2.0
    initial_accumulator: PositiveFloat = 0.1
    momentum: Fraction = 0.0
    beta1: Fraction = 0.9
    beta2: Fraction = 0.999
    weight_decay: NonNegativeFloat = 0.01
    schedule: Literal["constant", "linear", "cosine", "exponential", "inverse_sqrt"] = "constant"
    warmup_steps: NonNegativeInt = 0
    decay_steps: PositiveInt = 100_000
    final_fraction: Fraction = 0.01
    decay_within_minutes: bool = False


def update_direction(config: OptimizerConfig) -> optax.GradientTransformation:
    """All of the update but the learning rate. The state's layout depends only on the optimizer's name."""
    match config.name:
        case "adagrad":
            return optax.scale_by_rss(config.initial_accumulator, eps=0.0)
        case "sgd":
            return optax.trace(config.momentum)
        case "adam":
            return optax.scale_by_adam(config.beta1, config.beta2)
        case "adamw":
            decay = optax.add_decayed_weights(config.weight_decay, mask=_matrices)
            return optax.chain(optax.scale_by_adam(config.beta1, config.beta2), decay)


def learning_rate_schedule(config: OptimizerConfig) -> optax.Schedule:
    """`decay_steps` counts from the end of the warm-up."""
    peak, steps, warmup, end = (
        config.learning_rate,
        config.decay_steps,
        config.warmup_steps,
        config.final_fraction,
    )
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


def _matrices(params: optax.Params) -> optax.Params:
    return jax.tree.map_with_path(lambda path, leaf: leaf.ndim > 1 and path[-1].key != "bias", params)
