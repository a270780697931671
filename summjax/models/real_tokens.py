"""A loss that spends nothing on padding, without a new compilation for every token count."""

import functools
from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
from jaxtyping import Array, Bool, Float, PyTree

from summjax.models.linear import varying_like

TokenLoss = Callable[[PyTree, PyTree, PyTree], tuple[Float[Array, ""], PyTree]]

_CAPACITIES = (1 / 2, 5 / 8, 3 / 4, 7 / 8, 1)
_FEWEST_WORTH_PACKING = 128


def on_real_tokens(
    loss: TokenLoss, shared: PyTree, inputs: PyTree, labels: PyTree, real: Bool[Array, " N"]
) -> tuple[Float[Array, ""], PyTree]:
    """`loss(shared, inputs, labels)`, which returns a sum and statistics and must ignore padding.

    The real rows of `inputs` and `labels` move to the front, and the smallest of a few sizes that holds
    them is chosen on the device. Gradients flow from the sum to `shared` and `inputs`.
    """
    shared = varying_like(shared, real)
    if len(real) < _FEWEST_WORTH_PACKING:
        return loss(shared, inputs, labels)
    order = jnp.argsort(~real, stable=True)
    inputs, labels = jax.tree.map(lambda rows: rows.at[order].get(unique_indices=True), (inputs, labels))
    return _packed(loss, shared, inputs, labels, real.sum())


def _choose_size(transform: Callable[[Any], Any], loss: TokenLoss, *operands: PyTree, count: Array) -> Any:
    def on_first(size: int, shared: PyTree, *rows: PyTree) -> Any:
        return loss(shared, *jax.tree.map(lambda array: array[:size], rows))

    sizes = [round(share * len(jax.tree.leaves(operands[1])[0])) for share in _CAPACITIES]
    branches = [transform(functools.partial(on_first, size)) for size in sizes]
    return jax.lax.switch(jnp.sum(count > jnp.array(sizes)), branches, *operands)


@functools.partial(jax.custom_vjp, nondiff_argnums=(0,))
def _packed(loss: TokenLoss, shared: PyTree, inputs: PyTree, labels: PyTree, count: Array) -> Any:
    return _choose_size(lambda branch: branch, loss, shared, inputs, labels, count=count)


def _packed_forward(loss: TokenLoss, shared: PyTree, inputs: PyTree, labels: PyTree, count: Array) -> Any:
    # Differentiating a switch would keep every branch's intermediate values, so each does its own.
    with_gradients = functools.partial(jax.value_and_grad, argnums=(0, 1), has_aux=True)
    return _choose_size(with_gradients, loss, shared, inputs, labels, count=count)


def _packed_backward(loss: TokenLoss, gradients: PyTree, cotangents: Any) -> Any:
    return *jax.tree.map(lambda gradient: gradient * cotangents[0], gradients), None, None


_packed.defvjp(_packed_forward, _packed_backward)
