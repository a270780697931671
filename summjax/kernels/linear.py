"""A linear map in mixed precision, and the scan that defers its weight gradient to one matmul."""

import dataclasses
import functools
from collections.abc import Callable
from typing import Any

import flax.struct
import jax
import jax.numpy as jnp
from jax.extend.core import get_opaque_trace_state
from jax.typing import DTypeLike
from jaxtyping import Array, Float, PyTree

from summjax.devices.target import target
from summjax.kernels.int8 import Int8
from summjax.kernels.matmuls import (
    input_gradient,
    kernel_gradient,
    matmul,
    row_matmul,
    varying_like,
    with_enough_inputs,
)
from summjax.kernels.weights import Rows

Step = Callable[[PyTree, PyTree, PyTree], tuple[PyTree, PyTree]]
_Operands = tuple[Array, Array]
"""A matmul's inputs, and the cotangent of its outputs."""

_LARGE_KERNEL = 512 * 512


class Linear(flax.struct.PyTreeNode):
    """`inputs @ kernel + bias`: operands in `dtype`, result in float32. Kernels may be stacked.

    For inference, `Rows` or an `Int8` may stand in for the kernel.
    """

    kernel: Any
    bias: Float[Array, "... O"] | None = None
    dtype: DTypeLike = flax.struct.field(pytree_node=False, default=jnp.float32)
    deferral: "_Deferral | None" = flax.struct.field(pytree_node=False, default=None)

    def __call__(self, *parts: Array) -> Array:
        """Several `parts` are read as their concatenation."""
        outputs = self._times(jnp.concatenate(parts, axis=-1))
        if self.bias is None:
            return outputs
        return outputs + jnp.broadcast_to(self.bias, outputs.shape)

    def in_compute_type(self) -> "Linear":
        """Before a loop, or an accelerator converts the kernel in every step."""
        return self.replace(kernel=self.kernel.astype(self.dtype))

    def _times(self, inputs: Array) -> Array:
        kernel, dtype, collector = self.kernel, self.dtype, None
        if isinstance(kernel, Int8):
            return kernel.times(inputs)
        if isinstance(kernel, Rows):
            return row_matmul(inputs.astype(dtype), kernel.values.astype(dtype))
        if inputs.ndim == 1:
            return self._times(inputs[None])[..., 0, :]
        if target().plain or kernel.shape[:-2] not in ((), inputs.shape[:-2]):
            return matmul(inputs, kernel, dtype)
        if self.deferral and self.deferral.claim(kernel, inputs):
            kernel, collector = self.deferral.constant, self.deferral.collector
        return _mixed_matmul(dtype, target().cpu, inputs, varying_like(kernel, inputs), collector)


def is_linear(node: Any) -> bool:
    return isinstance(node, Linear)


def scan(step: Step, weights: PyTree, state: PyTree, inputs: PyTree) -> tuple[PyTree, PyTree]:
    """`lax.scan` of `step(weights, state, input)`.

    Autodiff adds a thin matmul to the whole of each weight gradient at every step. Here the backward pass
    only collects each step's operands, as the cotangent of a collector of zeros, and multiplies them once at
    the end. That holds for the first call of each `Linear` in `weights` that has the state's leading axes.
    Any other use of it is left to autodiff.
    """
    first, cpu = jax.tree.leaves(inputs)[0], target().cpu
    weights, state = varying_like((weights, state), first)
    if target().plain:
        return jax.lax.scan(functools.partial(step, weights), state, inputs)

    rows = (len(first), *(jax.tree.leaves(state) or [first[0]])[0].shape[:-1])
    nodes, structure = jax.tree.flatten(weights, is_leaf=is_linear)
    constants, collectors = {}, {}
    for place, node in enumerate(nodes):
        if (
            is_linear(node)
            and isinstance(node.kernel, jax.Array)
            and node.kernel.shape[:-2] in ((), rows[1:-1])
        ):
            constants[place] = jax.lax.stop_gradient(node.kernel).astype(node.dtype)
            collectors[place] = _collector(node.dtype, cpu, rows, node.kernel)

    def body(state: PyTree, slices: tuple[PyTree, dict[int, _Operands]]) -> tuple[PyTree, PyTree]:
        deferring = list(nodes)
        for place, collector in slices[1].items():
            deferral = _Deferral(nodes[place].kernel, constants[place], collector, get_opaque_trace_state())
            deferring[place] = nodes[place].replace(deferral=deferral)
        return step(jax.tree.unflatten(structure, deferring), state, slices[0])

    # On an accelerator, small steps are bound by kernel launches.
    return jax.lax.scan(body, state, (inputs, collectors), unroll=1 if cpu else 2)


@dataclasses.dataclass(eq=False)
class _Deferral:
    """One step's offer to defer the gradient of one matmul with `kernel`."""

    kernel: Array
    constant: Array
    collector: _Operands
    trace: Any

    def claim(self, kernel: Array, inputs: Array) -> bool:
        # Within a nested loop or `jit`, one call in Python may be many matmuls.
        suits = kernel is self.kernel and inputs.shape == self.collector[0].shape
        if claimed := suits and self.trace == get_opaque_trace_state():
            self.trace = None
        return claimed


@functools.partial(jax.custom_vjp, nondiff_argnums=(0, 1))
def _mixed_matmul(
    dtype: DTypeLike, cpu: bool, inputs: Array, kernel: Array, collector: _Operands | None
) -> Array:
    """Unlike autodiff's, its gradients are matmuls in `dtype` too."""
    if cpu and dtype == jnp.bfloat16 and inputs.size == inputs.shape[-1] and kernel.size >= _LARGE_KERNEL:
        return with_enough_inputs(
            lambda padded: jax.lax.optimization_barrier(matmul(padded, kernel, dtype)), inputs, dtype
        )
    return matmul(inputs, kernel, dtype)


def _mixed_matmul_forward(dtype: DTypeLike, cpu: bool, inputs: Array, kernel: Array, collector: Any) -> Any:
    return matmul(inputs, kernel, dtype), (inputs, kernel, None if collector is None else ())


def _mixed_matmul_backward(dtype: DTypeLike, cpu: bool, saved: Any, cotangent: Array) -> Any:
    inputs, kernel, deferred = saved
    of_inputs = input_gradient(cotangent, kernel, dtype).astype(inputs.dtype)
    if deferred is not None:
        return (
            of_inputs,
            None,
            tuple(each.astype(_collected_type(dtype, cpu)) for each in (inputs, cotangent)),
        )
    return (
        of_inputs,
        kernel_gradient(inputs, cotangent, dtype, cpu, kernel.ndim - 2).astype(kernel.dtype),
        None,
    )


_mixed_matmul.defvjp(_mixed_matmul_forward, _mixed_matmul_backward)


def _collected_type(dtype: DTypeLike, cpu: bool) -> DTypeLike:
    return jnp.float32 if cpu else dtype  # XLA's CPU code converts a whole bfloat16 buffer to write into it.


@functools.partial(jax.custom_vjp, nondiff_argnums=(0, 1, 2))
def _collector(dtype: DTypeLike, cpu: bool, rows: tuple[int, ...], kernel: Array) -> _Operands:
    zeros = functools.partial(jnp.zeros_like, kernel, _collected_type(dtype, cpu))
    return zeros(shape=(*rows, kernel.shape[-2])), zeros(shape=(*rows, kernel.shape[-1]))


def _collector_backward(dtype: DTypeLike, cpu: bool, rows: Any, kernel: Array, collected: _Operands) -> Any:
    stacked = kernel.ndim - 2
    inputs, cotangent = (jnp.moveaxis(steps, 0, stacked) for steps in collected)
    return (kernel_gradient(inputs, cotangent, dtype, cpu, stacked).astype(kernel.dtype),)


_collector.defvjp(lambda *arguments: (_collector(*arguments), arguments[-1]), _collector_backward)
