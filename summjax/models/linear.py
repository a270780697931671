"""Linear layers in mixed precision, and a scan that gathers their weight gradients into one product."""

import functools
from collections.abc import Callable
from typing import Any

import flax.linen as nn
import flax.struct
import jax
import jax.numpy as jnp
from jax.typing import DTypeLike
from jaxtyping import Array, Float, PyTree

from summjax.devices.mesh import model_axis_size
from summjax.kernels.int8 import INT8_KERNEL, Int8
from summjax.kernels.layout import KERNEL_ROWS, Rows
from summjax.kernels.products import FEWEST_INPUTS, laid_out, matmul

Tap = tuple[Array, Array]

_LARGE_KERNEL = 512 * 512


class Linear(flax.struct.PyTreeNode):
    """`inputs @ kernel + bias`: operands in `dtype`, result in float32. Kernels may be stacked.

    For inference, `Rows` or an `Int8` may stand in for the kernel.
    """

    kernel: Float[Array, "*stack I O"]
    bias: Float[Array, "... O"] | None = None
    dtype: DTypeLike = flax.struct.field(pytree_node=False, default=jnp.float32)
    tap: Tap | None = None

    def __call__(self, *parts: Array) -> Array:
        """Several `parts` are read as their concatenation."""
        inputs = jnp.concatenate(parts, axis=-1)
        if isinstance(self.kernel, Int8):
            outputs = self.kernel.times(inputs)
        elif isinstance(self.kernel, Rows):
            outputs = self.kernel.times(inputs, self.dtype)
        else:
            outputs = _product(self.dtype, inputs, varying_like(self.kernel, inputs), self.tap)
        return outputs if self.bias is None else outputs + self.bias


class Dense(nn.Module):
    """The parameters of a `Linear`. Calling the module returns that, a plain pytree fit for any loop."""

    shape: tuple[int, ...]
    dtype: DTypeLike
    kernel_init: Any = nn.initializers.glorot_uniform()
    bias_init: Any = nn.initializers.zeros

    @nn.compact
    def __call__(self) -> Linear:
        kernel: Any
        if self.has_variable("params", INT8_KERNEL):
            kernel = Int8(**self.get_variable("params", INT8_KERNEL))
        elif self.has_variable("params", KERNEL_ROWS):
            kernel = Rows(self.get_variable("params", KERNEL_ROWS))
        else:
            kernel = self.param("kernel", self.kernel_init, self.shape)
        bias_shape = (*self.shape[:-2], 1, self.shape[-1]) if len(self.shape) > 2 else self.shape[-1:]
        return Linear(kernel, self.bias_init and self.param("bias", self.bias_init, bias_shape), self.dtype)


def scan_steps(
    step: Callable[[PyTree, PyTree, PyTree], tuple[PyTree, PyTree]],
    weights: PyTree,
    state: PyTree,
    inputs: PyTree,
) -> tuple[PyTree, PyTree]:
    """`lax.scan` of `step(weights, state, input)`, which must call each `Linear` in `weights` once.

    Plain differentiation adds a thin product to the whole of each weight gradient at every step. Here
    the backward pass only collects each step's operands, through the cotangents of placeholder "taps",
    and multiplies them once at the end. A `Linear` must see the same leading axes as the state has.
    """
    first_input = jax.tree.leaves(inputs)[0]
    rows = (len(first_input), *jax.tree.leaves(state)[0].shape[:-1])

    def map_linears(function: Callable[..., Any], tree: PyTree, *rest: PyTree, keep: bool) -> PyTree:
        def visit(node: Any, *others: Any) -> Any:
            return function(node, *others) if isinstance(node, Linear) else node if keep else None

        return jax.tree.map(visit, tree, *rest, is_leaf=lambda node: isinstance(node, Linear))

    def frozen(linear: Linear) -> Linear:
        return linear.replace(kernel=jax.lax.stop_gradient(linear.kernel).astype(linear.dtype))

    def body(state: PyTree, slices: tuple[PyTree, PyTree]) -> tuple[PyTree, PyTree]:
        current, taps = slices
        return step(
            map_linears(lambda linear, tap: linear.replace(tap=tap), fixed, taps, keep=True), state, current
        )

    weights, state = varying_like((weights, state), first_input)
    fixed = map_linears(frozen, weights, keep=True)
    all_taps = map_linears(lambda linear: _taps(linear.dtype, rows, linear.kernel), weights, keep=False)
    # On an accelerator, small steps are bound by kernel launches.
    return jax.lax.scan(body, state, (inputs, all_taps), unroll=1 if jax.default_backend() == "cpu" else 2)


def varying_like(tree: PyTree, example: Array) -> PyTree:
    """Tells a caller's `shard_map` that `tree` may differ between devices as `example` does, for free."""
    return jax.tree.map(lambda leaf: leaf * jnp.ones_like(example, leaf.dtype, shape=()), tree)


def input_gradient(cotangent: Array, kernel: Array, dtype: DTypeLike) -> Array:
    return matmul(cotangent, kernel, dtype, "...ik,...jk->...ij")


def kernel_gradient(inputs: Array, cotangent: Array, dtype: DTypeLike, stacked: int = 0) -> Array:
    """Sums over every axis between the first `stacked` and the last."""
    if jax.default_backend() != "cpu" or model_axis_size() > 1:  # Merging axes would undo their sharding.
        rows = "abcdefg"[: inputs.ndim - stacked - 1]
        return matmul(inputs, cotangent, dtype, f"...{rows}i,...{rows}o->...io")
    inputs, cotangent = (
        each.reshape(*each.shape[:stacked], -1, each.shape[-1]) for each in (inputs, cotangent)
    )
    # Unless the left operand is really laid out anew, the product leaves the fast bfloat16 kernels.
    transposed = laid_out(inputs.mT)
    # A transpose of the result, as for tied embeddings, must not fold into the product either.
    return jax.lax.optimization_barrier(matmul(transposed, cotangent, dtype))


@functools.partial(jax.custom_vjp, nondiff_argnums=(0,))
def _product(dtype: DTypeLike, inputs: Array, kernel: Array, tap: Tap | None) -> Array:
    lone = inputs.size == inputs.shape[-1] and inputs.ndim > 1 and kernel.size >= _LARGE_KERNEL
    if not lone or dtype != jnp.bfloat16 or jax.default_backend() != "cpu":
        return matmul(inputs, kernel, dtype)
    # For a single vector, XLA's CPU code would convert the whole kernel to float32.
    copies = jax.lax.optimization_barrier(jnp.repeat(inputs, FEWEST_INPUTS, axis=-2))
    return jax.lax.optimization_barrier(matmul(copies, kernel, dtype))[..., :1, :]


def _product_forward(dtype: DTypeLike, inputs: Array, kernel: Array, tap: Tap | None) -> tuple[Array, Any]:
    return matmul(inputs, kernel, dtype), (inputs, kernel, None if tap is None else ())


def _product_backward(
    dtype: DTypeLike, saved: Any, cotangent: Array
) -> tuple[Array, Array | None, Tap | None]:
    inputs, kernel, tapped = saved
    of_inputs = input_gradient(cotangent, kernel, dtype)
    if tapped is not None:
        return of_inputs, None, (inputs, cotangent)
    return of_inputs, kernel_gradient(inputs, cotangent, dtype, kernel.ndim - 2).astype(kernel.dtype), None


_product.defvjp(_product_forward, _product_backward)


@functools.partial(jax.custom_vjp, nondiff_argnums=(0, 1))
def _taps(dtype: DTypeLike, rows: tuple[int, ...], kernel: Array) -> Tap:
    # In float32: XLA's CPU code converts a whole bfloat16 buffer to write one step into it.
    inputs, outputs = (
        jnp.zeros_like(kernel, jnp.float32, shape=(*rows, width)) for width in kernel.shape[-2:]
    )
    return inputs, outputs


def _taps_backward(dtype: DTypeLike, rows: tuple[int, ...], kernel: Array, tap: Tap) -> tuple[Array]:
    stacked = kernel.ndim - 2
    inputs, cotangent = (jnp.moveaxis(steps, 0, stacked) for steps in tap)
    return (kernel_gradient(inputs, cotangent, dtype, stacked).astype(kernel.dtype),)


_taps.defvjp(lambda dtype, rows, kernel: (_taps(dtype, rows, kernel), kernel), _taps_backward)
