"""The LSTM cell and the layers made of it."""

import functools
from collections.abc import Callable, Sequence
from typing import NamedTuple

import jax
import jax.numpy as jnp
from jaxtyping import Array, Bool, Float

from summjax.kernels.linear import Linear
from summjax.kernels.recurrence import both_ways, one_way, sigmoid


class LSTMState(NamedTuple):
    cell: Float[Array, "... D"]
    hidden: Float[Array, "... D"]


def gates_shape(inputs: int, size: int, bidirectional: bool = False) -> tuple[int, ...]:
    """Of the kernel that holds an LSTM's four gates."""
    return (2,) * bidirectional + (inputs + size, 4 * size)


def lstm_step(gates: Linear, state: LSTMState, inputs: Array) -> LSTMState:
    return _apply_gates(gates(inputs, state.hidden), state.cell)


@functools.partial(jax.checkpoint, prevent_cse=False)  # Cheaper to redo than to store for every step.
def _apply_gates(gates: Array, cell: Array) -> LSTMState:
    write, candidate, forget, read = jnp.split(gates, 4, axis=-1)
    cell = sigmoid(forget + 1) * cell + sigmoid(write) * jnp.tanh(candidate)
    return LSTMState(cell, sigmoid(read) * jnp.tanh(cell))


def bidirectional_lstm(
    gates: Linear, inputs: Float[Array, "B S E"], real: Bool[Array, "B S"]
) -> tuple[Float[Array, "B S D"], LSTMState]:
    """From a stack of two kernels. Returns the outputs and the final states."""
    zeros = jnp.zeros((2, len(inputs), gates.kernel.shape[-1] // 4))
    return both_ways(lstm_step, gates, LSTMState(zeros, zeros), inputs, real)


def stacked_lstm(
    layers: Sequence[Linear],
    inputs: Float[Array, "B S E"],
    real: Bool[Array, "B S"],
    drop: Callable[[Array], Array],
    states: Sequence[LSTMState] | None = None,
) -> tuple[Float[Array, "B S D"], tuple[LSTMState, ...]]:
    """Reads on from `states`, or from zeros. Returns the top layer's outputs and every final state."""
    if states is None:
        zeros = jnp.zeros((len(inputs), layers[0].kernel.shape[-1] // 4))
        states = [LSTMState(zeros, zeros)] * len(layers)
    finals = list[LSTMState]()
    for gates, state in zip(layers, states, strict=True):
        inputs, final = one_way(lstm_step, gates, state, drop(inputs) if finals else inputs, real)
        finals.append(final)
    return inputs, tuple(finals)


def stacked_lstm_step(
    layers: Sequence[Linear],
    states: Sequence[LSTMState],
    inputs: Array,
    dropout_factors: Sequence[Array] | None = None,
) -> tuple[LSTMState, ...]:
    """`dropout_factors` scale what each layer above the first reads."""
    updated = [lstm_step(layers[0], states[0], inputs)]
    for below, (gates, state) in enumerate(zip(layers[1:], states[1:], strict=True)):
        inputs = updated[below].hidden
        updated.append(
            lstm_step(gates, state, inputs * dropout_factors[below] if dropout_factors else inputs)
        )
    return tuple(updated)
