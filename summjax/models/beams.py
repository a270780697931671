"""How a decoder's state follows the beams of a search."""

from typing import Any, Self

import flax.struct
import jax
import jax.numpy as jnp
from jaxtyping import Array, Bool, Float, Int, PyTree


class KeysValues(flax.struct.PyTreeNode):
    """Laid out so that neither product of attention transposes them."""

    keys: Float[Array, "B H D N"]
    values: Float[Array, "B H N D"]

    @classmethod
    def of(cls, keys: Float[Array, "B N H D"], values: Float[Array, "B N H D"]) -> Self:
        return cls(keys.transpose(0, 2, 3, 1), values.transpose(0, 2, 1, 3))

    def with_entries(self, new: "KeysValues", start: Array) -> "KeysValues":
        write = jax.lax.dynamic_update_slice_in_dim
        return KeysValues(
            write(self.keys, new.keys.astype(self.keys.dtype), start, 3),
            write(self.values, new.values.astype(self.values.dtype), start, 2),
        )


class Cache(flax.struct.PyTreeNode):
    """Each layer's keys and values of earlier steps, which are written once and never moved.

    What beam k wrote at step t is entry `t * K + k`. A beam attends to all of its example's entries,
    masked by a table of its ancestors, and only that table is reordered.
    """

    layers: tuple[KeysValues, ...]
    ancestors: Int[Array, "B K T"]
    position: Int[Array, ""]

    @classmethod
    def empty(cls, layers: int, examples: int, heads: int, size: int, dtype: Any) -> Self:
        nothing = jnp.zeros((examples, 0, heads, size), dtype)
        ancestors = jnp.zeros((examples, 1, 0), jnp.int32)
        return cls((KeysValues.of(nothing, nothing),) * layers, ancestors, jnp.int32(0))

    def claimed(self) -> tuple[Self, Bool[Array, "B K N"]]:
        """With this step's entries given to their beams; and the entries that each beam may read."""
        examples, beams, _ = self.ancestors.shape
        ancestors = self.ancestors.at[:, :, self.position].set(jnp.arange(beams))
        visible = ancestors[..., None] == jnp.arange(beams)
        return self.replace(ancestors=ancestors), visible.reshape(examples, beams, -1)


def widen(state: PyTree, beams: int, steps: int) -> PyTree:
    """The state that `encode` returned, for `beams` beams and up to `steps` steps."""

    def widened(node: Any) -> Any:
        if not isinstance(node, Cache):
            return jnp.broadcast_to(node, (len(node), beams, *node.shape[2:]))
        examples, heads, size, _ = node.layers[0].keys.shape
        room = jnp.zeros((examples, steps * beams, heads, size), node.layers[0].keys.dtype)
        layers = (KeysValues.of(room, room),) * len(node.layers)
        return node.replace(layers=layers, ancestors=jnp.full((examples, beams, steps), -1, jnp.int32))

    return jax.tree.map(widened, state, is_leaf=_is_cache)


def follow(tree: PyTree, parents: Int[Array, "B K"]) -> PyTree:
    """Each beam takes over its parent's part of every leaf."""
    take = jax.vmap(lambda beams, places: beams.at[places].get(mode="promise_in_bounds"))

    def followed(node: Any) -> Any:
        if isinstance(node, Cache):
            return node.replace(ancestors=take(node.ancestors, parents))
        return take(node, parents)

    return jax.tree.map(followed, tree, is_leaf=_is_cache)


def own_parts(state: PyTree) -> PyTree:
    """The leaves that tell one beam from another. They start with [B, K]."""
    return jax.tree.map(lambda node: node.ancestors if _is_cache(node) else node, state, is_leaf=_is_cache)


def _is_cache(node: Any) -> bool:
    return isinstance(node, Cache)
