"""Kernels that hold a row for each output, for the thin products of a decoding step.

XLA's CPU code repacks a right operand in every call, but not a left one. With few inputs, that takes as
long as the product. So the weights go on the left, unless turning the result back would cost more.
"""

import functools
from collections.abc import Callable, Mapping
from typing import NamedTuple

import jax
import jax.numpy as jnp
from jax.typing import DTypeLike
from jaxtyping import Array, Float, PyTree

from summjax.kernels.products import FEWEST_INPUTS, laid_out, matmul

KERNEL_ROWS = "kernel_rows"


class Rows(NamedTuple):
    """Stands for the kernel `values.T`."""

    values: Float[Array, "N D"]

    def times(self, inputs: Float[Array, "... D"], dtype: DTypeLike) -> Float[Array, "... N"]:
        return row_products(inputs.astype(dtype), self.values.astype(dtype))


@jax.jit
def row_products(inputs: Array, rows: Array) -> Array:
    """`inputs @ rows.T`, in 32 bits."""
    product = functools.partial(matmul, dtype=rows.dtype, equation="md,nd->mn")
    flat, barrier = jax.lax.collapse(inputs, 0, -1), jax.lax.optimization_barrier
    if jax.default_backend() != "cpu":
        return product(flat, rows).reshape(*inputs.shape[:-1], -1)
    missing = 0 if rows.dtype == jnp.float32 else max(FEWEST_INPUTS - len(flat), 0)
    padded = laid_out(jnp.pad(flat, ((0, missing), (0, 0))))
    if _weights_go_left(len(padded), rows.shape[1], rows.dtype):
        sums = barrier(product(rows, padded)).T
    else:
        sums = barrier(product(padded, rows))
    return sums[: len(flat)].reshape(*inputs.shape[:-1], -1)


def _weights_go_left(inputs: int, width: int, dtype: DTypeLike) -> bool:
    if dtype == jnp.int8:
        return inputs <= 32
    return inputs <= 128 and (dtype == jnp.float32 or (width >= 1024 and inputs * width >= 2**15))


def with_kernel_rows(params: PyTree, wanted: Callable[[str, Array], bool]) -> PyTree:
    """On a CPU, the `wanted` kernels are transposed. `Dense` reads them as before."""

    def change(path: str, layer: dict) -> dict:
        if "kernel" in layer and layer["kernel"].ndim == 2 and wanted(path, layer["kernel"]):
            layer[KERNEL_ROWS] = layer.pop("kernel").T
        return layer

    return map_layers(change, params) if jax.default_backend() == "cpu" else params


def map_layers(change: Callable[[str, dict], dict], params: PyTree, path: str = "") -> PyTree:
    """`change` gets paths such as encoder/0_attention_inner, with a copy of that layer's parameters."""
    if not isinstance(params, Mapping):
        return params
    if "kernel" in params or KERNEL_ROWS in params:
        return change(path, dict(params))
    return {name: map_layers(change, node, f"{path}/{name}".lstrip("/")) for name, node in params.items()}
