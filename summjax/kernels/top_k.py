"""The best entries of a table with a row for each beam."""

from typing import NamedTuple

import jax
import jax.numpy as jnp
from jaxtyping import Array, Float, Int

from summjax.devices.target import target

_FEWEST_FOR_BLOCKS = 1024


class Entries(NamedTuple):
    scores: Float[Array, "B N"]
    rows: Int[Array, "B N"]
    columns: Int[Array, "B N"]


def top_entries(table: Float[Array, "B K V"], offsets: Float[Array, "B K"], count: int) -> Entries:
    """The `count` best of `table[row, column] + offsets[row]`, best first."""
    examples, beams, size = table.shape
    if target().plain or size < _FEWEST_FOR_BLOCKS:
        totals = (table + offsets[..., None]).reshape(examples, -1)
        totals = jnp.pad(totals, ((0, 0), (0, max(count - beams * size, 0))), constant_values=-jnp.inf)
        scores, places = jax.lax.top_k(totals, count)
        return Entries(scores, places // size % beams, places % size)
    # In two stages: the best K values lie in the K blocks with the best maxima.
    width = next((width for width in range(128, 31, -1) if size % width == 0 and width % 8 == 0), 64)
    padded = jnp.pad(table, ((0, 0), (0, 0), (0, -size % width)), constant_values=-jnp.inf)
    blocks = padded.reshape(examples, beams, -1, width)
    _, rows, chosen = top_entries(blocks.max(-1), offsets, min(count, beams * blocks.shape[2]))
    finalists = blocks.at[jnp.arange(examples)[:, None], rows, chosen].get(mode="promise_in_bounds")
    scores, places, columns = top_entries(finalists, jnp.take_along_axis(offsets, rows, axis=1), count)
    rows, chosen = (jnp.take_along_axis(values, places, axis=1) for values in (rows, chosen))
    return Entries(scores, rows, chosen * width + columns)
