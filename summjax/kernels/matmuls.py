"""Matmuls: operands in a given type, sums in 32 bits."""

import functools
from collections.abc import Callable

import jax
import jax.numpy as jnp
from jax.typing import DTypeLike
from jaxtyping import Array, PyTree

from summjax.devices.mesh import model_axis_size
from summjax.devices.target import target

FEWEST_INPUTS = 4
"""For a single vector, a CPU has a fast kernel only in float32. It would convert the whole matrix."""


@functools.partial(jax.jit, static_argnames=("dtype", "equation"), inline=True)  # Traced once for each shape.
def matmul(left: Array, right: Array, dtype: DTypeLike, equation: str = "...ij,...jk->...ik") -> Array:
    # Accelerators round float32 operands unless told not to.
    precision = "highest" if dtype == jnp.float32 else None
    operands = left.astype(dtype), right.astype(dtype)
    total = jnp.int32 if dtype == jnp.int8 else jnp.float32
    return jnp.einsum(equation, *operands, precision=precision, preferred_element_type=total)


@jax.jit
def row_matmul(inputs: Array, rows: Array) -> Array:
    """`inputs @ rows.T`.

    XLA's CPU code repacks a right operand in every call, but not a left one. With few inputs, that takes as
    long as the matmul. So there the weights go on the left, unless turning the result back would cost more.
    """
    product = functools.partial(matmul, dtype=rows.dtype, equation="md,nd->mn")

    def on_cpu(inputs: Array) -> Array:
        if _weights_go_left(len(inputs), rows.shape[1], rows.dtype):
            return jax.lax.optimization_barrier(product(rows, inputs)).T
        return jax.lax.optimization_barrier(product(inputs, rows))

    flat = jax.lax.collapse(inputs, 0, -1)
    sums = with_enough_inputs(on_cpu, flat, rows.dtype) if target().cpu else product(flat, rows)
    return sums.reshape(*inputs.shape[:-1], -1)


def _weights_go_left(inputs: int, width: int, dtype: DTypeLike) -> bool:
    if dtype == jnp.int8:
        return inputs <= 32
    return inputs <= 128 and (dtype == jnp.float32 or (width >= 1024 and inputs * width >= 2**15))


def with_enough_inputs(product: Callable[[Array], Array], inputs: Array, dtype: DTypeLike) -> Array:
    """`product(inputs)` on a CPU, with rows of zeros up to FEWEST_INPUTS."""
    count = inputs.shape[-2]
    missing = 0 if dtype == jnp.float32 else max(FEWEST_INPUTS - count, 0)
    padded = jnp.pad(inputs, [(0, 0)] * (inputs.ndim - 2) + [(0, missing), (0, 0)])
    return product(laid_out(padded))[..., :count, :]


def input_gradient(cotangent: Array, kernel: Array, dtype: DTypeLike) -> Array:
    return matmul(cotangent, kernel, dtype, "...ik,...jk->...ij")


def kernel_gradient(inputs: Array, cotangent: Array, dtype: DTypeLike, cpu: bool, stacked: int = 0) -> Array:
    """Sums over every axis between the first `stacked` and the last."""
    if not cpu or model_axis_size() > 1:  # Merging axes would undo their sharding.
        rows = "abcdefg"[: inputs.ndim - stacked - 1]
        return matmul(inputs, cotangent, dtype, f"...{rows}i,...{rows}o->...io")
    inputs, cotangent = (jax.lax.collapse(each, stacked, -1) for each in (inputs, cotangent))
    # Unless the left operand is really laid out anew, the matmul leaves the fast bfloat16 kernels.
    transposed = laid_out(inputs.mT)
    # A transpose of the result, as for tied embeddings, must not fold into the matmul either.
    return jax.lax.optimization_barrier(matmul(transposed, cotangent, dtype))


def laid_out(values: Array) -> Array:
    """Really in memory and in this order, where XLA's CPU code would fuse its way to a slower kernel."""
    return jax.lax.optimization_barrier(values.ravel()).reshape(values.shape)


def varying_like(tree: PyTree, example: Array) -> PyTree:
    """Tells a caller's `shard_map` that `tree` may differ between devices as `example` does, for free."""
    return jax.tree.map(lambda leaf: leaf * jnp.ones_like(example, leaf.dtype, shape=()), tree)
