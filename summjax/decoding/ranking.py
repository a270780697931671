"""The best entries of a table with a row for each beam, with or without hypothesis recombination."""

from typing import NamedTuple

import jax
import jax.numpy as jnp
from jaxtyping import Array, Float, Int, PyTree

_FEWEST_FOR_BLOCKS = 1024


class Entries(NamedTuple):
    scores: Float[Array, "B K"]
    rows: Int[Array, "B K"]
    columns: Int[Array, "B K"]


def equal_beams(state: PyTree, beams: int) -> Int[Array, "B K"]:
    """For each beam, the first one with an equal state. Given the same word, the two have one future."""
    leaves = (leaf.reshape(len(leaf), beams, -1) for leaf in jax.tree.leaves(state))
    return jnp.stack([(leaf[:, :, None] == leaf[:, None]).all(-1) for leaf in leaves]).all(0).argmax(-1)


def best_entries(
    table: Float[Array, "B K V"], offsets: Float[Array, "B K"], groups: Int[Array, "B K"] | None, count: int
) -> Entries:
    """The `count` best of `table[row, column] + offsets[row]`. A group of rows yields each column once."""
    if groups is None:
        return _top(table, offsets, count)
    examples = jnp.arange(len(table))[:, None]
    merged = jnp.full_like(table, -jnp.inf).at[examples, groups].max(table + offsets[..., None])
    scores, winners, columns = _top(merged, jnp.zeros_like(offsets), count)
    rivals = jnp.take_along_axis(table, columns[:, None], axis=-1, mode="clip") + offsets[..., None]
    rows = jnp.where(groups[..., None] == winners[:, None], rivals, -jnp.inf).argmax(1)
    return Entries(scores, rows, columns)


def _top(table: Float[Array, "B K V"], offsets: Float[Array, "B K"], count: int) -> Entries:
    """In two stages: the best K values lie in the K blocks with the best maxima."""
    examples, beams, size = table.shape
    if size < _FEWEST_FOR_BLOCKS:
        totals = (table + offsets[..., None]).reshape(examples, -1)
        totals = jnp.pad(totals, ((0, 0), (0, max(count - beams * size, 0))), constant_values=-jnp.inf)
        scores, places = jax.lax.top_k(totals, count)
        return Entries(scores, places // size % beams, places % size)
    width = next((width for width in range(128, 31, -1) if size % width == 0 and width % 8 == 0), 64)
    padded = jnp.pad(table, ((0, 0), (0, 0), (0, -size % width)), constant_values=-jnp.inf)
    blocks = padded.reshape(examples, beams, -1, width)
    _, rows, chosen = _top(blocks.max(-1), offsets, min(count, beams * blocks.shape[2]))
    finalists = blocks.at[jnp.arange(examples)[:, None], rows, chosen].get(mode="promise_in_bounds")
    scores, places, columns = _top(finalists, jnp.take_along_axis(offsets, rows, axis=1), count)
    rows, chosen = (jnp.take_along_axis(values, places, axis=1) for values in (rows, chosen))
    return Entries(scores, rows, chosen * width + columns)
