"""The keys and values that a Transformer's decoder keeps of its earlier steps."""

import functools
import itertools
from typing import NamedTuple, Self

import flax.struct
import jax
import jax.numpy as jnp
from jax.typing import DTypeLike
from jaxtyping import Array, Bool, Float, Int, PyTree

from summjax.models.multihead import KeysValues, Stored, read_parts

_FEWEST_TO_DIVIDE = 256
_PART_STEP = 16


class Entries(NamedTuple):
    """One layer's. A part is read only while a beam has an entry there or in a later one."""

    parts: tuple[Stored, ...]

    @jax.jit
    def with_entries(
        self, keys: Float[Array, "B K H D"], values: Float[Array, "B K H D"], places: Int[Array, "B K"]
    ) -> "Entries":
        new, parts = KeysValues.of(keys, values).stored_as(_first_leaf(self).dtype), []
        for part in self.parts:
            parts.append(jax.tree.map(functools.partial(_written, places), part, new))
            places -= _first_leaf(part).shape[2]
        return Entries(tuple(parts))

    @jax.jit
    def read(
        self, queries: Float[Array, "B K H D"], visible: Bool[Array, "B K N"], bias: Array | None
    ) -> Float[Array, "B K H D"]:
        ends = list(itertools.accumulate(_first_leaf(part).shape[2] for part in self.parts))

        def first(parts: int) -> Array:
            end = ends[parts - 1]
            start = None if bias is None else bias[..., :end]
            return read_parts(queries, self.parts[:parts], visible[..., :end], start)

        last = sum(visible[..., end:].any().astype(jnp.int32) for end in ends[:-1])
        return jax.lax.switch(last, [functools.partial(first, part + 1) for part in range(len(ends))])


class Cache(flax.struct.PyTreeNode):
    """An example's beams share N entries, which are written once and never moved.

    A beam attends to those of its ancestors, and only that mask is reordered. Each step takes the first
    places that no beam sees any more. Beams have most ancestors in common, so the later places, which the
    worst case needs, mostly stay free.
    """

    layers: tuple[Entries, ...]
    visible: Bool[Array, "B K N"]
    positions: Int[Array, "B N"]

    @classmethod
    def empty(cls, layers: int, examples: int, heads: int, size: int, dtype: DTypeLike) -> Self:
        # XLA's CPU code converts a whole bfloat16 buffer to write one step into it.
        dtype = jnp.float32 if _on_cpu() and dtype == jnp.bfloat16 else dtype
        nothing, positions = jnp.zeros((examples, heads, 0, size)), jnp.zeros((examples, 0), jnp.int32)
        entries = Entries((KeysValues(nothing, nothing).stored_as(dtype),))
        return cls((entries,) * layers, jnp.zeros((examples, 1, 0), bool), positions)

    def widened(self, beams: int, steps: int) -> Self:
        def room(count: int) -> Stored:
            return jax.tree.map(
                lambda leaf: jnp.zeros((*leaf.shape[:2], count, *leaf.shape[3:]), leaf.dtype),
                self.layers[0].parts[0],
            )

        examples, count = len(self.visible), beams * steps
        usual = _PART_STEP * (steps // _PART_STEP)
        # On an accelerator, a condition waits for the host.
        divided = _on_cpu() and count >= _FEWEST_TO_DIVIDE and usual
        small = [usual] * min(beams // 2, 2) if divided else []
        counts = [*small, count - sum(small)]
        return self.replace(
            layers=(Entries(tuple(map(room, counts))),) * len(self.layers),
            visible=jnp.zeros((examples, beams, count), bool),
            positions=jnp.zeros((examples, count), jnp.int32),
        )

    @property
    def steps(self) -> int:
        """The most that an example may take."""
        return self.visible.shape[2] // self.visible.shape[1]

    @property
    def lengths(self) -> Int[Array, " B"]:
        """How many steps each example has taken."""
        return self.visible[:, 0].sum(-1)

    def cleared(self, examples: Bool[Array, " B"]) -> Self:
        """With these examples back at their first step."""
        return self.replace(visible=self.visible & ~examples[:, None, None])

    def claimed(self) -> tuple[Self, Int[Array, "B K"]]:
        """With a free place given to each beam; and those places."""
        free, beams = ~self.visible.any(1, keepdims=True), self.visible.shape[1]
        taken = free & (free.cumsum(-1) == jnp.arange(1, beams + 1)[:, None])
        positions = jnp.where(taken.any(1), self.lengths[:, None], self.positions)
        return self.replace(visible=self.visible | taken, positions=positions), taken.argmax(-1)


def _written(places: Int[Array, "B K"], stored: Array, new: Array) -> Array:
    """Places outside `stored` are left out. As a table of rows, or XLA would transpose it to write."""
    examples, heads, count, *rest = stored.shape
    starts, places = count * jnp.arange(examples * heads).reshape(examples, heads, 1), places[:, None]
    rows = jnp.where((places >= 0) & (places < count), starts + places, examples * heads * count)
    table = stored.reshape(-1, *rest).at[rows.ravel()]
    return table.set(new.reshape(-1, *rest), mode="drop").reshape(stored.shape)


def _first_leaf(tree: PyTree) -> Array:
    return jax.tree.leaves(tree)[0]


def _on_cpu() -> bool:
    return jax.default_backend() == "cpu"
