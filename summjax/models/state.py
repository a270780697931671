"""A decoder's state in a search. Its arrays start with [B, K], and each beam takes over its parent's.

A part that its beams share, such as a KV cache, is a `BeamState`, and says for itself what happens to it.
"""

import abc
from collections.abc import Callable
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jaxtyping import Array, Bool, Int, PyTree


class BeamState(abc.ABC):
    @abc.abstractmethod
    def widened(self, beams: int, steps: int) -> Any:
        """From what `encode` returned, for `beams` beams and up to `steps` steps."""

    @abc.abstractmethod
    def followed(self, parents: Int[Array, "B K"]) -> Any:
        """After each beam has taken over from its parent."""

    @abc.abstractmethod
    def released(self, done: Bool[Array, " B"]) -> Any:
        """Examples that are `done` are still stepped, but what they hold no longer matters."""

    @abc.abstractmethod
    def restarted(self, places: Int[Array, " N"], first: Any) -> Any:
        """With the examples at `places` replaced by those of a widened `first` state."""

    @abc.abstractmethod
    def per_beam(self) -> Array:
        """[B, K, ...], equal for two beams only if their states are."""


class _Array(NamedTuple):
    values: Array

    def widened(self, beams: int, steps: int) -> Array:
        return jnp.broadcast_to(self.values, (len(self.values), beams, *self.values.shape[2:]))

    def followed(self, parents: Array) -> Array:
        return jax.vmap(lambda beams, own: beams.at[own].get(mode="promise_in_bounds"))(self.values, parents)

    def released(self, done: Array) -> Array:
        return self.values

    def restarted(self, places: Array, first: Array) -> Array:
        return self.values.at[places].set(first)

    def per_beam(self) -> Array:
        return self.values


def _is_shared(node: Any) -> bool:
    return isinstance(node, BeamState)


def _map(function: Callable[..., Any], state: PyTree, *others: PyTree) -> PyTree:
    def visit(node: Any, *rest: Any) -> Any:
        return function(node if _is_shared(node) else _Array(node), *rest)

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
