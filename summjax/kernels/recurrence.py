"""A recurrent cell run over padded sequences, in one direction or in both."""

import functools
from collections.abc import Callable

import jax
import jax.numpy as jnp
from jaxtyping import Array, Bool, Float, PyTree

from summjax.kernels.linear import scan

Cell = Callable[[PyTree, PyTree, Array], PyTree]
"""Weights, state and input to the next state, whose last leaf is the output."""


def sigmoid(logits: Array) -> Array:
    return 0.5 * jnp.tanh(0.5 * logits) + 0.5  # One tanh in place of an exp and a division.


def one_way(
    cell: Cell, weights: PyTree, state: PyTree, inputs: Float[Array, "B S E"], real: Bool[Array, "B S"]
) -> tuple[Float[Array, "B S D"], PyTree]:
    """Every position's output, and the state after the last real token."""
    final, outputs = _scan(cell, weights, state, inputs.swapaxes(0, 1), real.T[..., None])
    return outputs.swapaxes(0, 1), final


def both_ways(
    cell: Cell, weights: PyTree, state: PyTree, inputs: Float[Array, "B S E"], real: Bool[Array, "B S"]
) -> tuple[Float[Array, "B S D"], PyTree]:
    """One scan, in which `weights` and `state` are stacks of two. The results have the forward half first."""

    def mirrored(array: Array) -> Array:
        by_time = array.swapaxes(0, 1)
        return jnp.stack([by_time, by_time[::-1]], axis=1)

    final, outputs = _scan(cell, weights, state, mirrored(inputs), mirrored(real[..., None]))
    outputs = jnp.concatenate([outputs[:, 0], outputs[::-1, 1]], axis=-1).swapaxes(0, 1)
    return outputs, jax.tree.map(lambda pair: jnp.concatenate(pair, axis=-1), final)


def _scan(cell: Cell, weights: PyTree, state: PyTree, inputs: Array, real: Array) -> tuple[PyTree, Array]:
    def step(weights: PyTree, state: PyTree, current: tuple[Array, Array]) -> tuple[PyTree, Array]:
        embedded, is_real = current
        # Padding leaves the state alone, so a backward pass starts at the last real token.
        state = jax.tree.map(functools.partial(jnp.where, is_real), cell(weights, state, embedded), state)
        return state, jax.tree.leaves(state)[-1]

    return scan(step, weights, state, (inputs, real))
