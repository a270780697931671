"""The GRU cell (Cho et al. 2014) and the layers made of it."""

from typing import Any, NamedTuple

import flax.linen as nn
import jax.numpy as jnp
from jax.typing import DTypeLike
from jaxtyping import Array, Bool, Float

from summjax.kernels.linear import Linear
from summjax.kernels.recurrence import both_ways, sigmoid
from summjax.models.linear import Dense


class GRUWeights(NamedTuple):
    gates: Linear
    candidate: Linear


class GRU(nn.Module):
    """The parameters of a GRU. Calling the module returns them."""

    input_size: int
    size: int
    dtype: DTypeLike
    bidirectional: bool = False
    kernel_init: Any = nn.initializers.variance_scaling(1.0, "fan_in", "uniform")

    @nn.compact
    def __call__(self) -> GRUWeights:
        rows = (2,) * self.bidirectional + (self.input_size + self.size,)
        return GRUWeights(
            Dense((*rows, 2 * self.size), self.dtype, self.kernel_init, name="gates")(),
            Dense((*rows, self.size), self.dtype, self.kernel_init, name="candidate")(),
        )


def gru_step(weights: GRUWeights, state: Float[Array, "... D"], inputs: Array) -> Float[Array, "... D"]:
    reset, keep = jnp.split(sigmoid(weights.gates(inputs, state)), 2, axis=-1)
    return keep * state + (1 - keep) * jnp.tanh(weights.candidate(inputs, reset * state))


def bidirectional_gru(
    weights: GRUWeights, inputs: Float[Array, "B S E"], real: Bool[Array, "B S"]
) -> tuple[Float[Array, "B S D"], Float[Array, "B D"]]:
    """Returns the outputs and the final states."""
    zeros = jnp.zeros((2, len(inputs), weights.candidate.kernel.shape[-1]))
    return both_ways(gru_step, weights, zeros, inputs, real)
