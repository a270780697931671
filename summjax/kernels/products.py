"""The matrix product: operands in a given type, sums in 32 bits."""

import functools

import jax
import jax.numpy as jnp
from jax.typing import DTypeLike
from jaxtyping import Array

FEWEST_INPUTS = 4
"""For a single vector, a CPU has a fast kernel only in float32."""


@functools.partial(jax.jit, static_argnames=("dtype", "equation"), inline=True)  # Traced once for each shape.
def matmul(left: Array, right: Array, dtype: DTypeLike, equation: str = "...ij,...jk->...ik") -> Array:
    # Accelerators round float32 operands unless told not to.
    precision = "highest" if dtype == jnp.float32 else None
    operands = left.astype(dtype), right.astype(dtype)
    total = jnp.int32 if dtype == jnp.int8 else jnp.float32
    return jnp.einsum(equation, *operands, precision=precision, preferred_element_type=total)


def laid_out(values: Array) -> Array:
    """Really in memory and in this order, where XLA would fuse or fold its way to a slower kernel."""
    return jax.lax.optimization_barrier(values.ravel()).reshape(values.shape)
