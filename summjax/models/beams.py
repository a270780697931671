"""How a decoder's state follows the beams of a search."""

from typing import Any

import jax
import jax.numpy as jnp
from jaxtyping import Array, Int, PyTree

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


def own_parts(state: PyTree) -> PyTree:
    """The leaves that tell one beam from another. They start with [B, K]."""
    return jax.tree.map(lambda node: node.visible if _is_cache(node) else node, state, is_leaf=_is_cache)


def _is_cache(node: Any) -> bool:
    return isinstance(node, Cache)
