"""A Transformer's encoder over a batch, for inference."""

import functools
from collections.abc import Callable

import jax
import jax.numpy as jnp
from jaxtyping import Array, Bool, Float

from summjax.devices.target import target

Encoder = Callable[[Array, Array], Array]

_TOKENS_AT_A_TIME = 512


def encode_batch(
    encoder_for: Callable[[int], Encoder], embedded: Float[Array, "B S D"], real: Bool[Array, "B S"]
) -> Float[Array, "B S D"]:
    """`encoder_for(S)(embedded, real)`, at the real tokens.

    A CPU takes a few examples at a time, which its caches hold, and skips their padding.
    """
    examples, length = real.shape
    if not target().cpu or examples * length <= _TOKENS_AT_A_TIME:
        return encoder_for(length)(embedded, real)
    together = max(n for n in range(1, max(_TOKENS_AT_A_TIME // length, 1) + 1) if examples % n == 0)
    # Each costs a compilation. A lone source fills over half of its row.
    quarters = (4,) if length < _TOKENS_AT_A_TIME else (3, 4) if examples == 1 else (2, 3, 4)
    widths = [length * each // 4 for each in quarters]

    def start(width: int, encoder: Encoder, embedded: Array, real: Array) -> Array:
        return jnp.pad(encoder(embedded[:, :width], real[:, :width]), ((0, 0), (0, length - width), (0, 0)))

    def group(inputs: tuple[Array, Array]) -> Array:
        longest = inputs[1].sum(1).max()
        return jax.lax.switch((longest > jnp.array([0, *widths[:-1]])).sum(), branches, *inputs)

    branches: list[Encoder] = [lambda embedded, real: embedded]
    branches += [functools.partial(start, width, encoder_for(width)) for width in widths]
    groups = jax.tree.map(lambda leaf: leaf.reshape(-1, together, *leaf.shape[1:]), (embedded, real))
    return jax.lax.map(group, groups).reshape(embedded.shape)
