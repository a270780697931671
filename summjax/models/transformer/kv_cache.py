"""The keys and values that a Transformer's decoder keeps of its earlier steps."""

from typing import Self

import flax.struct
import jax.numpy as jnp
from jax.typing import DTypeLike
from jaxtyping import Array, Bool, Int

from summjax.kernels.kv_slots import KVSlots
from summjax.models.state import BeamState, follow


class KVCache(flax.struct.PyTreeNode, BeamState):
    """An example's beams share N slots, which are written once and never moved.

    A beam attends to those of its ancestors, and only that mask is reordered. Slots that no beam sees any
    more are reused, lowest first. Beams have most ancestors in common, so the later slots mostly stay free.
    """

    layers: tuple[KVSlots, ...]
    visible: Bool[Array, "B K N"]
    positions: Int[Array, "B N"]

    @classmethod
    def empty(cls, layers: int, examples: int, heads: int, size: int, dtype: DTypeLike) -> Self:
        slots = KVSlots.none(examples, heads, size, dtype)
        return cls((slots,) * layers, jnp.zeros((examples, 1, 0), bool), jnp.zeros((examples, 0), jnp.int32))

    @property
    def steps(self) -> int:
        """The most that an example may take."""
        return self.visible.shape[2] // self.visible.shape[1]

    @property
    def lengths(self) -> Int[Array, " B"]:
        """How many steps each example has taken."""
        return self.visible[:, 0].sum(-1)

    def next_positions(self, count: int = 1) -> Int[Array, "B count"]:
        return self.lengths[:, None] + jnp.arange(count)[None]

    def with_step(self) -> tuple[Self, Int[Array, "B K"], Bool[Array, "B K N"]]:
        """With a free slot given to each beam; those slots; and what each beam sees."""
        taken = self._free(self.visible.shape[1])
        positions = jnp.where(taken.any(1), self.lengths[:, None], self.positions)
        return (
            self.replace(visible=self.visible | taken, positions=positions),
            taken.argmax(-1),
            self.visible | taken,
        )

    def with_prefix(self, real: Bool[Array, "B P"]) -> tuple[Self, Int[Array, "B P"], Bool[Array, "B P N"]]:
        """Likewise for tokens that all of an example's beams read, which must not have parted yet."""
        taken = self._free(real.shape[1]) & real[..., None]
        positions = jnp.where(taken.any(1), self.lengths[:, None] + taken.argmax(1), self.positions)
        cache = self.replace(visible=self.visible | taken.any(1, keepdims=True), positions=positions)
        return cache, jnp.where(real, taken.argmax(-1), -1), self.visible[:, :1] | (taken.cumsum(1) > 0)

    def _free(self, count: int) -> Bool[Array, "B count N"]:
        free = ~self.visible.any(1, keepdims=True)
        return free & (free.cumsum(-1) == jnp.arange(1, count + 1)[None, :, None])

    def widened(self, beams: int, steps: int) -> Self:
        return self.replace(
            layers=(self.layers[0].with_room(beams, steps),) * len(self.layers),
            visible=jnp.zeros((len(self.visible), beams, beams * steps), bool),
            positions=jnp.zeros((len(self.visible), beams * steps), jnp.int32),
        )

    def followed(self, parents: Array) -> Self:
        return self.replace(visible=follow(self.visible, parents))

    def released(self, done: Array) -> Self:
        return self.replace(visible=self.visible & ~done[:, None, None])

    def restarted(self, places: Array, first: Self) -> Self:
        return self.released(jnp.isin(jnp.arange(len(self.visible)), places))

    def per_beam(self) -> Array:
        return self.visible
