"""A decoder's state in a search. Its arrays start with [B, K], and each beam takes over its parent's.

A part that its beams share, such as a KV cache, is a `BeamState`, and says for itself what happens to it.
"""

from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
from jaxtyping import Array, Bool, Int, PyTree


class BeamState:
    """As it stands, an array with a row for each beam. A subclass is a pytree, and overrides every method."""

    def __init__(self, rows: Array) -> None:
        self.rows = rows

    def widened(self, beams: int, steps: int) -> Any:
        """From what `encode` returned, for `beams` beams and up to `steps` steps."""
        return jnp.broadcast_to(self.rows, (len(self.rows), beams, *self.rows.shape[2:]))

    def followed(self, parents: Array) -> Any:
        return jax.vmap(lambda beams, own: beams.at[own].get(mode="promise_in_bounds"))(self.rows, parents)

    def released(self, done: Array) -> Any:
        """Examples that are `done` are still stepped, but what they hold no longer matters."""
        return self.rows

    def restarted(self, places: Array, first: Any) -> Any:
        """With the examples at `places` replaced by those of a widened `first` state."""
        return self.rows.at[places].set(first)

    def per_beam(self) -> Array:
        """[B, K, ...], equal for two beams only if their states are."""
        return self.rows


def _is_shared(node: Any) -> bool:
    return isinstance(node, BeamState)


def _map(function: Callable[..., Any], state: PyTree, *others: PyTree) -> PyTree:
    def visit(node: Any, *rest: Any) -> Any:
        return function(node if _is_shared(node) else BeamState(node), *rest)

    return jax.tree.map(visit, state, *others, is_leaf=_is_shared)


def widen(state: PyTree, beams: int, steps: int) -> PyTree:
    return _map(lambda part: part.widened(beams, steps), state)


def follow(state: PyTree, parents: Int[Array, "B *K"]) -> PyTree:
    return _map(lambda part: part.followed(parents), state)


def release(state: PyTree, done: Bool[Array, " B"]) -> PyTree:
    return _map(lambda part: part.released(done), state)


def restart(state: PyTree, places: Int[Array, " N"], first: PyTree) -> PyTree:
    return _map(lambda part, new: part.restarted(places, new), state, first)


def per_beam(state: PyTree) -> PyTree:
    return _map(lambda part: part.per_beam(), state)


def is_shared(state: PyTree) -> bool:
    """Whether the beams share any of it. If not, `follow` can make several beams of one."""
    return any(map(_is_shared, jax.tree.leaves(state, is_leaf=_is_shared)))
