"""Linear layers in mixed precision, and loops over time that use them."""

import functools
from typing import Any

import flax.linen as nn
import jax
from jax.typing import DTypeLike
from jaxtyping import PyTree

from summjax.kernels.linear import Linear, Step, scan
from summjax.kernels.weights import prepared_kernel


class Dense(nn.Module):
    """The parameters of a `Linear`. Calling the module returns that, a plain pytree fit for any loop."""

    shape: tuple[int, ...]
    dtype: DTypeLike
    kernel_init: Any = nn.initializers.glorot_uniform()
    bias_init: Any = nn.initializers.zeros

    @nn.compact
    def __call__(self) -> Linear:
        prepared = prepared_kernel(functools.partial(self.get_variable, "params"))
        kernel = prepared or self.param("kernel", self.kernel_init, self.shape)
        bias_shape = (*self.shape[:-2], 1, self.shape[-1]) if len(self.shape) > 2 else self.shape[-1:]
        return Linear(kernel, self.bias_init and self.param("bias", self.bias_init, bias_shape), self.dtype)


def scan_steps(
    step: Step, weights: PyTree, state: PyTree, inputs: PyTree, axis: int = 0
) -> tuple[PyTree, PyTree]:
    """`lax.scan` of `step(weights, state, input)` along `axis`. Fastest if it calls each `Linear` once."""
    state, outputs = scan(step, weights, state, jax.tree.map(lambda leaf: leaf.swapaxes(0, axis), inputs))
    return state, jax.tree.map(lambda leaf: leaf.swapaxes(0, axis), outputs)
