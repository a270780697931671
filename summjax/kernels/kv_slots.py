"""One layer's part of a KV cache: N slots for each example, and attention to them."""

import functools
import itertools
from typing import NamedTuple, Self

import jax
import jax.numpy as jnp
from jax.typing import DTypeLike
from jaxtyping import Array, Bool, Float, Int, PyTree

from summjax.devices.target import target
from summjax.kernels.attention import KeysValues, Stored, attention_weights

_FEWEST_TO_DIVIDE = 256
_PART_STEP = 16


class KVSlots(NamedTuple):
    """A CPU keeps them in several parts, and reads the later ones only while a beam sees a slot there."""

    parts: tuple[Stored, ...]

    @classmethod
    def none(cls, examples: int, heads: int, size: int, dtype: DTypeLike) -> Self:
        # XLA's CPU code converts a whole bfloat16 buffer to write one step into it.
        dtype = jnp.float32 if target().cpu and dtype == jnp.bfloat16 else dtype
        nothing = jnp.zeros((examples, heads, 0, size))
        return cls((KeysValues(nothing, nothing).stored_as(dtype),))

    def with_room(self, beams: int, steps: int) -> "KVSlots":
        """Empty slots, enough for beams that have no ancestor in common."""

        def zeros(count: int, leaf: Array) -> Array:
            return jnp.zeros((*leaf.shape[:2], count, *leaf.shape[3:]), leaf.dtype)

        total, usual = beams * steps, _PART_STEP * (steps // _PART_STEP)
        # On an accelerator, a condition waits for the host.
        small = [usual] * min(beams // 2, 2) if target().cpu and total >= _FEWEST_TO_DIVIDE and usual else []
        counts = [*small, total - sum(small)]
        return KVSlots(
            tuple(jax.tree.map(functools.partial(zeros, count), self.parts[0]) for count in counts)
        )

    @jax.jit
    def written(
        self, keys: Float[Array, "B K H D"], values: Float[Array, "B K H D"], slots: Int[Array, "B K"]
    ) -> "KVSlots":
        """Negative `slots` are left out."""
        new, parts = KeysValues.of(keys, values).stored_as(_first_leaf(self).dtype), []
        for part in self.parts:
            parts.append(jax.tree.map(functools.partial(_written, slots), part, new))
            slots -= _first_leaf(part).shape[2]
        return KVSlots(tuple(parts))

    @jax.jit
    def attend(
        self, queries: Float[Array, "B K H D"], visible: Bool[Array, "B K N"], bias: Array | None
    ) -> Float[Array, "B K H D"]:
        ends = list(itertools.accumulate(_first_leaf(part).shape[2] for part in self.parts))

        def to_first(count: int) -> Array:
            parts, end = self.parts[:count], ends[count - 1]
            scores = jnp.concatenate([part.scores(queries.swapaxes(1, 2)) for part in parts], -1)
            weights = attention_weights(scores, visible[..., :end], None if bias is None else bias[..., :end])
            shares = jnp.split(weights, ends[: count - 1], -1)
            contexts = [part.context(share) for part, share in zip(parts, shares, strict=True)]
            return sum(contexts[1:], contexts[0]).swapaxes(1, 2)

        last = sum(visible[..., end:].any().astype(jnp.int32) for end in ends[:-1])
        return jax.lax.switch(last, [functools.partial(to_first, part + 1) for part in range(len(ends))])


def _written(slots: Int[Array, "B K"], stored: Array, new: Array) -> Array:
    """Slots outside `stored` are left out. As a table of rows, or XLA would transpose it to write."""
    examples, heads, count, *rest = stored.shape
    starts, slots = count * jnp.arange(examples * heads).reshape(examples, heads, 1), slots[:, None]
    rows = jnp.where((slots >= 0) & (slots < count), starts + slots, examples * heads * count)
    table = stored.reshape(-1, *rest).at[rows.ravel()]
    return table.set(new.reshape(-1, *rest), mode="drop").reshape(stored.shape)


def _first_leaf(tree: PyTree) -> Array:
    return jax.tree.leaves(tree)[0]
