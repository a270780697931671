"""Gradient clipping."""

import jax
import jax.numpy as jnp
import optax
from jaxtyping import Array, Float, PyTree

from summjax.devices.target import target


def clipped_mean(sums: PyTree, count: Array, most: float | None) -> tuple[PyTree, Float[Array, ""]]:
    """`sums / count`, with a global norm of at `most`; and the norm that it had."""
    if not target().cpu:
        mean = optax.tree.scale(1 / count, sums)
        clip = optax.clip_by_global_norm(most) if most else optax.identity()
        return clip.update(mean, optax.EmptyState())[0], optax.tree.norm(mean)
    # As matmuls. Sums of squares would make the update five times as slow.
    squares = sum(jnp.tensordot(leaf, leaf, leaf.ndim, precision="highest") for leaf in jax.tree.leaves(sums))
    norm = jnp.sqrt(squares) / count
    return optax.tree.scale((jnp.minimum(1, most / norm) if most else 1) / count, sums), norm
