"""How a decoder's state follows the beams of a search."""

from typing import Any

import jax
import jax.numpy as jnp
from jaxtyping import Array, Bool, Int, PyTree

from summjax.models.cache import Cache


def widen(state: PyTree, beams: int, steps: int) -> PyTree:
    """The state that `encode` returned, for `beams` beams and up to `steps` steps."""

    def widened(node: Any) -> Any:
        if isinstance(node, Cache):
            return node.widened(beams, steps)
        return jnp.broadcast_to(node, (len(node), beams, *node.shape[2:]))

    return jax.tree.map(widened, state, is_leaf=_is_cache)


def follow(tree: PyTree, parents: Int[Array, "B K"]) -> PyTree:
    """Each beam takes over its parent's part of every leaf."""
    take = jax.vmap(lambda beams, places: beams.at[places].get(mode="promise_in_bounds"))

    def followed(node: Any) -> Any:
        if isinstance(node, Cache):
            return node.replace(visible=take(node.visible, parents))
        return take(node, parents)

    return jax.tree.map(followed, tree, is_leaf=_is_cache)


def released(state: PyTree, examples: Bool[Array, " B"]) -> PyTree:
    """For examples that are done, so that they hold no places in a cache."""
    return jax.tree.map(
        lambda node: node.cleared(examples) if _is_cache(node) else node, state, is_leaf=_is_cache
    )


def restarted(state: PyTree, places: Int[Array, " N"], first: PyTree) -> PyTree:
    """With the examples at `places` replaced by those of a widened `first` state."""

    def replaced(node: Any, new: Any) -> Any:
        if isinstance(node, Cache):
            return node.cleared(jnp.isin(jnp.arange(len(node.visible)), places))
        return node.at[places].set(new)

    return jax.tree.map(replaced, state, first, is_leaf=_is_cache)


def has_cache(state: PyTree) -> bool:
    return any(map(_is_cache, jax.tree.leaves(state, is_leaf=_is_cache)))


def own_parts(state: PyTree) -> PyTree:
    """The leaves that tell one beam from another. They start with [B, K]."""
    return jax.tree.map(lambda node: node.visible if _is_cache(node) else node, state, is_leaf=_is_cache)


def _is_cache(node: Any) -> bool:
    return isinstance(node, Cache)
