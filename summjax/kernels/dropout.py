"""Dropout that follows the example, so that results don't depend on how a batch is spread over devices."""

import jax
import jax.numpy as jnp
from jaxtyping import Array, Bool, Int


def example_mask(
    key: Array, examples: Int[Array, " B"], rate: float, shape: tuple[int, ...]
) -> Bool[Array, "B ..."]:
    """True with probability `rate`, to the nearest 1/256. Each 32-bit draw serves four entries."""

    def draw(example: Array) -> Array:
        words = jax.random.bits(jax.random.fold_in(key, example), (*shape[:-1], -(-shape[-1] // 4)))
        return jax.lax.bitcast_convert_type(words, jnp.uint8).reshape(*shape[:-1], -1)[..., : shape[-1]]

    return jax.vmap(draw)(examples) < _threshold(rate)


def dropout(key: Array, examples: Int[Array, " B"], rate: float, values: Array) -> Array:
    dropped = example_mask(key, examples, rate, values.shape[1:])
    return jnp.where(dropped, 0, values * (256 / (256 - _threshold(rate))))


def _threshold(rate: float) -> int:
    return min(round(rate * 256), 255)
