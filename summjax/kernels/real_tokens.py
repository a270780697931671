"""A loss summed over tokens. A CPU spends nothing on padding, with no new compilation for each count."""

import functools
from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
from jaxtyping import Array, Bool, Float, PyTree

from summjax.devices.target import target
from summjax.kernels.matmuls import varying_like

TokenLoss = Callable[..., tuple[Float[Array, ""], PyTree]]

_CAPACITIES = (1 / 2, 5 / 8, 3 / 4, 7 / 8, 1)
_FEWEST_WORTH_PACKING = 128


def sum_over_tokens(
    loss: TokenLoss, shared: PyTree, tokens: PyTree, real: Bool[Array, "B T"]
) -> tuple[Float[Array, ""], PyTree]:
    """`loss(shared, tokens)`, which returns a sum and statistics and must ignore padding.

    The leaves of `tokens` start with [B, T], and reach `loss` with a single axis for both. Only the sum has
    a gradient. On a CPU the real tokens move to the front, and the smallest of a few sizes holds them.
    """
    tokens, chosen = jax.tree.map(lambda leaf: jax.lax.collapse(leaf, 0, 2), tokens), target()
    if not chosen.cpu or real.size < _FEWEST_WORTH_PACKING:
        total, statistics = loss(shared, tokens)
        return total, jax.lax.stop_gradient(statistics)

    order = jnp.argsort(~real.ravel(), stable=True)
    leaves, structure = jax.tree.flatten(tokens)
    leaves = [rows.at[order].get(unique_indices=True) for rows in leaves]
    floats = {place: leaf for place, leaf in enumerate(leaves) if jnp.issubdtype(leaf.dtype, jnp.floating)}
    labels = {place: leaf for place, leaf in enumerate(leaves) if place not in floats}

    def of_parts(shared: PyTree, floats: dict, labels: dict) -> Any:
        with chosen.in_effect():
            return loss(shared, jax.tree.unflatten(structure, jax.tree.leaves(floats | labels)))

    return _packed(of_parts, varying_like(shared, real), floats, labels, real.sum())


def _choose_size(transform: Callable[[Any], Any], loss: TokenLoss, *operands: PyTree, count: Array) -> Any:
    def on_first(size: int, shared: PyTree, *rows: PyTree) -> Any:
        return loss(shared, *jax.tree.map(lambda array: array[:size], rows))

    sizes = [round(share * len(jax.tree.leaves(operands[1])[0])) for share in _CAPACITIES]
    branches = [transform(functools.partial(on_first, size)) for size in sizes]
    return jax.lax.switch(jnp.sum(count > jnp.array(sizes)), branches, *operands)


@functools.partial(jax.custom_vjp, nondiff_argnums=(0,))
def _packed(loss: TokenLoss, shared: PyTree, floats: PyTree, labels: PyTree, count: Array) -> Any:
    return _choose_size(lambda branch: branch, loss, shared, floats, labels, count=count)


def _packed_forward(loss: TokenLoss, shared: PyTree, floats: PyTree, labels: PyTree, count: Array) -> Any:
    # Differentiating a switch would keep every branch's intermediate values, so each does its own.
    with_gradients = functools.partial(jax.value_and_grad, argnums=(0, 1), has_aux=True)
    return _choose_size(with_gradients, loss, shared, floats, labels, count=count)


def _packed_backward(loss: TokenLoss, gradients: PyTree, cotangents: Any) -> Any:
    return *jax.tree.map(lambda gradient: gradient * cotangents[0], gradients), None, None


_packed.defvjp(_packed_forward, _packed_backward)
