"""Hypothesis recombination: of the beams that have one future, only the best goes on with any one word."""

import jax
import jax.numpy as jnp
from jaxtyping import Array, Float, Int, PyTree

from summjax.kernels.top_k import Entries, top_entries


def equal_beams(state: PyTree, beams: int) -> Int[Array, "B K"]:
    """For each beam, the first one with an equal state."""
    leaves = (leaf.reshape(len(leaf), beams, -1) for leaf in jax.tree.leaves(state))
    return jnp.stack([(leaf[:, :, None] == leaf[:, None]).all(-1) for leaf in leaves]).all(0).argmax(-1)


def best_entries(
    table: Float[Array, "B K V"], offsets: Float[Array, "B K"], groups: Int[Array, "B K"] | None, count: int
) -> Entries:
    """`top_entries`, where a group of rows yields each column once."""
    if groups is None:
        return top_entries(table, offsets, count)
    examples = jnp.arange(len(table))[:, None]
    merged = jnp.full_like(table, -jnp.inf).at[examples, groups].max(table + offsets[..., None])
    scores, winners, columns = top_entries(merged, jnp.zeros_like(offsets), count)
    rivals = jnp.take_along_axis(table, columns[:, None], axis=-1, mode="clip") + offsets[..., None]
    rows = jnp.where(groups[..., None] == winners[:, None], rivals, -jnp.inf).argmax(1)
    return Entries(scores, rows, columns)
