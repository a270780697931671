"""The LSTM cell and the bidirectional encoder."""

import functools
from typing import NamedTuple

import jax
import jax.numpy as jnp
from jaxtyping import Array, Bool, Float

from summjax.models.linear import Linear, scan_steps


class LSTMState(NamedTuple):
    cell: Float[Array, "... D"]
    hidden: Float[Array, "... D"]


def lstm_step(gates: Linear, state: LSTMState, inputs: Array) -> LSTMState:
    return _apply_gates(gates(inputs, state.hidden), state.cell)


@functools.partial(jax.checkpoint, prevent_cse=False)  # Cheaper to redo than to store for every step.
def _apply_gates(gates: Array, cell: Array) -> LSTMState:
    write, candidate, forget, read = jnp.split(gates, 4, axis=-1)
    cell = _sigmoid(forget + 1) * cell + _sigmoid(write) * jnp.tanh(candidate)
    return LSTMState(cell, _sigmoid(read) * jnp.tanh(cell))


def _sigmoid(logits: Array) -> Array:
    return 0.5 * jnp.tanh(0.5 * logits) + 0.5  # One tanh in place of an exp and a division.


def bidirectional_lstm(
    gates: Linear, inputs: Float[Array, "B S E"], real: Bool[Array, "B S"]
) -> tuple[Float[Array, "B S 2D"], LSTMState]:
    """Both directions in one scan, from a stack of two kernels. Returns the outputs and the final states."""

    def both_ways(array: Array) -> Array:
        by_time = array.swapaxes(0, 1)
        return jnp.stack([by_time, by_time[::-1]], axis=1)

    def step(gates: Linear, state: LSTMState, current: tuple[Array, Array]) -> tuple[LSTMState, Array]:
        embedded, is_real = current
        # Padding leaves the state alone, so the backward direction starts at the last real token.
        state = jax.tree.map(functools.partial(jnp.where, is_real), lstm_step(gates, state, embedded), state)
        return state, state.hidden

    zeros = jnp.zeros((2, len(inputs), gates.kernel.shape[-1] // 4))
    final, outputs = scan_steps(
        step, gates, LSTMState(zeros, zeros), (both_ways(inputs), both_ways(real[..., None]))
    )
    outputs = jnp.concatenate([outputs[:, 0], outputs[::-1, 1]], axis=-1).swapaxes(0, 1)
    return outputs, jax.tree.map(lambda pair: jnp.concatenate(pair, axis=-1), final)
