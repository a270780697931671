"""The LSTM cell and the layers made of it."""

import functools
from typing import NamedTuple

import jax
import jax.numpy as jnp
from jaxtyping import Array, Bool, Float

from summjax.models.linear import Linear
from summjax.models.recurrence import both_ways, one_way, sigmoid


class LSTMState(NamedTuple):
    cell: Float[Array, "... D"]
    hidden: Float[Array, "... D"]


def lstm_step(gates: Linear, state: LSTMState, inputs: Array) -> LSTMState:
    return _apply_gates(gates(inputs, state.hidden), state.cell)


@functools.partial(jax.checkpoint, prevent_cse=False)  # Cheaper to redo than to store for every step.
def _apply_gates(gates: Array, cell: Array) -> LSTMState:
    write, candidate, forget, read = jnp.split(gates, 4, axis=-1)
    cell = sigmoid(forget + 1) * cell + sigmoid(write) * jnp.tanh(candidate)
    return LSTMState(cell, sigmoid(read) * jnp.tanh(cell))


def bidirectional_lstm(
    gates: Linear, inputs: Float[Array, "B S E"], real: Bool[Array, "B S"]
) -> tuple[Float[Array, "B S 2D"], LSTMState]:
    """From a stack of two kernels. Returns the outputs and the final states."""
    zeros = jnp.zeros((2, len(inputs), gates.kernel.shape[-1] // 4))
    return both_ways(lstm_step, gates, LSTMState(zeros, zeros), inputs, real, _hidden)


def lstm(
    gates: Linear, state: LSTMState, inputs: Float[Array, "B S E"], real: Bool[Array, "B S"]
) -> tuple[Float[Array, "B S D"], LSTMState]:
    """Reads on from `state`. Returns the outputs and the final state."""
    return one_way(lstm_step, gates, state, inputs, real, _hidden)


def _hidden(state: LSTMState) -> Array:
    return state.hidden
