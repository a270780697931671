"""Reading and writing rows. To do either with a bfloat16 buffer, XLA's CPU code would convert all of it."""

import jax
import jax.numpy as jnp
from jaxtyping import Array, Float, Int

from summjax.devices.target import target


def look_up(table: Float[Array, "V D"], ids: Int[Array, "*N"]) -> Float[Array, "*N D"]:
    """In float32."""
    if target().cpu and table.dtype == jnp.bfloat16:  # The conversion would move ahead of a search's loop.
        table, ids = jax.lax.optimization_barrier((table, ids))
    return jnp.take(table, ids, axis=0, mode="clip").astype(jnp.float32)


def with_rows(table: Array, places: Int[Array, " N"], rows: Array) -> Array:
    """Places past the end are left out."""
    if not target().cpu or table.dtype != jnp.bfloat16:
        return table.at[places].set(rows, mode="drop")
    matches = jnp.arange(len(table))[:, None] == places[None]
    return jnp.where(jnp.expand_dims(matches.any(1), range(1, table.ndim)), rows[matches.argmax(1)], table)


def read_now(values: Array) -> Array:
    """For values that come from a buffer which is then changed in place. Later reads would need a copy."""
    return jax.lax.optimization_barrier(values) if target().cpu or target().gpu else values
