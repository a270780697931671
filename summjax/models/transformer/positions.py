"""How a Transformer knows the order of its tokens."""

import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float, Int


def sinusoids(positions: Int[Array, "*N"], width: int) -> Float[Array, "*N D"]:
    """Vaswani et al. 2017: sines in the even columns, cosines in the odd ones."""
    columns = np.arange(width)
    angles = positions[..., None] * (10_000.0 ** -(columns // 2 * 2 / width)).astype(np.float32)
    return jnp.where(columns % 2 == 0, jnp.sin(angles), jnp.cos(angles))


def relative_bias(
    table: Float[Array, "N H"], offsets: Int[Array, "B T S"], max_distance: int, causal: bool
) -> Float[Array, "B H T S"]:
    """T5's buckets (Raffel et al. 2020) of a key's position minus the query's.

    Half of them hold one distance each, and the others grow geometrically up to `max_distance`.
    """
    buckets = len(table) if causal else len(table) // 2
    exact, distances = buckets // 2, np.arange(max_distance + 1)
    growth = np.log(np.maximum(distances, exact) / exact) / np.log(max_distance / exact)
    far = exact + (growth * (buckets - exact) + 1e-9).astype(int)  # Powers of two lie right on the edges.
    bucket_of = jnp.asarray(np.where(distances < exact, distances, np.minimum(far, buckets - 1)))
    chosen = bucket_of[jnp.minimum(jnp.abs(offsets), max_distance)]
    return table.T[:, chosen if causal else chosen + buckets * (offsets > 0)].swapaxes(0, 1)
