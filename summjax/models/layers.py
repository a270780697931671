"""A Transformer's encoder or decoder: over whole sequences, or one step at a time."""

import functools
from collections.abc import Callable
from typing import NamedTuple

import flax.struct
import jax
import jax.numpy as jnp
from jax.typing import DTypeLike
from jaxtyping import Array, Bool, Float, Int

from summjax.base.errors import InputError
from summjax.kernels.int8 import Int8
from summjax.models.blocks import BlockConfig, Layer, Norm, Transform, unchanged
from summjax.models.cache import Cache, Entries
from summjax.models.multihead import KeysValues, Sight, Stored, attend, attend_for_inference, read
from summjax.models.positions import relative_bias, sinusoids

AfterSource = Callable[[int, Array], Array]
"""Changes the states between the cross-attention and the feed-forward network of the layer of that number."""

_TOKENS_AT_A_TIME = 512


class Memory(NamedTuple):
    """What the decoder's layers read of the source: once for an example, however many beams it has."""

    layers: tuple[Stored, ...]
    real: Bool[Array, "B S"]


def _no_addition(number: int, states: Array) -> Array:
    return states


class _Source(NamedTuple):
    encoded: Float[Array, "B S D"]
    sight: Sight
    after: AfterSource = _no_addition
    attending: bool = False


class Layers(flax.struct.PyTreeNode):
    """From embedded tokens to features. Sources are padded on the right."""

    layers: tuple[Layer, ...]
    positions: Array | None
    embedding_norm: Norm | None
    final_norm: Norm | None
    config: BlockConfig = flax.struct.field(pytree_node=False)
    dtype: DTypeLike = flax.struct.field(pytree_node=False)

    def encode(
        self, embedded: Float[Array, "B S D"], real: Bool[Array, "B S"], drop: Transform = unchanged
    ) -> Float[Array, "B S D"]:
        return self._whole(embedded, Sight(real), drop=drop)[0]

    def encode_for_inference(self, embedded: Array, real: Array) -> Array:
        """`encode`. A CPU takes a few examples at a time, which its caches hold, and skips their padding."""
        examples, length = real.shape
        if jax.default_backend() != "cpu" or examples * length <= _TOKENS_AT_A_TIME:
            return self._whole(embedded, Sight(real), attend_own=attend_for_inference)[0]
        together = max(n for n in range(1, max(_TOKENS_AT_A_TIME // length, 1) + 1) if examples % n == 0)
        # Each costs a compilation. A lone source fills over half of its row.
        quarters = (4,) if length < _TOKENS_AT_A_TIME else (3, 4) if examples == 1 else (2, 3, 4)
        widths = [length * each // 4 for each in quarters]

        def start(width: int, bias: Array | None, embedded: Array, real: Array) -> Array:
            encoded, _ = self._whole(
                embedded[:, :width], Sight(real[:, :width]), bias=bias, attend_own=attend_for_inference
            )
            return jnp.pad(encoded, ((0, 0), (0, length - width), (0, 0)))

        def group(inputs: tuple[Array, Array]) -> Array:
            longest = inputs[1].sum(1).max()
            return jax.lax.switch((longest > jnp.array([0, *widths[:-1]])).sum(), branches, *inputs)

        branches: list[Callable] = [lambda embedded, real: embedded]
        branches += [functools.partial(start, width, self._square_bias(width, False)) for width in widths]
        groups = jax.tree.map(lambda leaf: leaf.reshape(-1, together, *leaf.shape[1:]), (embedded, real))
        return jax.lax.map(group, groups).reshape(embedded.shape)

    def decode(
        self,
        embedded: Float[Array, "B T D"],
        encoded: Float[Array, "B S D"],
        real: Bool[Array, "B S"],
        drop: Transform = unchanged,
        after_source: AfterSource = _no_addition,
    ) -> Float[Array, "B T D"]:
        """All steps at once, for teacher forcing."""
        return self._whole(embedded, Sight(causal=True), _Source(encoded, Sight(real), after_source), drop)[0]

    def decode_attending(
        self,
        embedded: Float[Array, "B T D"],
        encoded: Float[Array, "B S D"],
        real: Bool[Array, "B S"],
        drop: Transform = unchanged,
        after_source: AfterSource = _no_addition,
    ) -> tuple[Float[Array, "B T D"], Float[Array, "B T S"]]:
        """`decode`, and the attention that `step` returns."""
        source = _Source(encoded, Sight(real), after_source, attending=True)
        features, (weights,) = self._whole(embedded, Sight(causal=True), source, drop)
        return features, weights.mean(1) * real[:, None]

    def packed(
        self,
        embedded: Float[Array, "B S D"],
        positions: Int[Array, "B S"],
        texts: Int[Array, "B S"],
        encoded: Float[Array, "B S D"] | None = None,
    ) -> Float[Array, "B S D"]:
        """For rows of several texts, each of which sees only itself. A decoder's `encoded` lies alike."""
        source = None if encoded is None else _Source(encoded, Sight(texts=texts))
        return self._whole(
            embedded, Sight(causal=encoded is not None, texts=texts), source, positions=positions
        )[0]

    def start(self, encoded: Float[Array, "B S D"], real: Bool[Array, "B S"]) -> tuple[Memory, Cache]:
        """With int8 weights, keys and values are kept in int8 too."""
        dtype = jnp.int8 if isinstance(self.layers[0].attention.outer.kernel, Int8) else self.dtype
        layers = tuple(
            KeysValues.of(*self._remember(layer, encoded)).stored_as(dtype) for layer in self.layers
        )
        return Memory(layers, real), Cache.empty(len(layers), len(real), *self.config.head_shape, dtype)

    def step(
        self,
        embedded: Float[Array, "B K D"],
        memory: Memory,
        cache: Cache,
        after_source: AfterSource = _no_addition,
    ) -> tuple[Float[Array, "B K D"], Float[Array, "B K S"], Cache]:
        """The features, the last layer's attention to the source as a mean over heads, and the cache."""
        self._check_length(cache.steps)
        positions = cache.lengths[:, None]
        cache, places = cache.claimed()
        bias = self._bias((cache.positions - positions)[:, None], True)
        written, weights = [], []

        def own(past: Entries, projected: Array) -> Array:
            queries, keys, values = self._heads(projected)
            written.append(past.with_entries(keys, values, places))
            return _join_heads(written[-1].read(self._scaled(queries), cache.visible, bias))

        def cross(source: Stored, projected: Array) -> Array:
            context, attention = read(self._scaled(*self._heads(projected)), source, memory.real[:, None])
            weights.append(attention)
            return _join_heads(context)

        states = self._enter(embedded, positions)
        for number, layer in enumerate(self.layers):
            states = layer(
                states,
                functools.partial(own, cache.layers[number]),
                functools.partial(cross, memory.layers[number]),
                functools.partial(after_source, number),
            )
        attention = weights[-1].mean(1) * memory.real[:, None]
        return self._leave(states), attention, cache.replace(layers=tuple(written))

    def _whole(
        self,
        embedded: Array,
        sight: Sight,
        source: _Source | None = None,
        drop: Transform = unchanged,
        positions: Array | None = None,
        bias: Array | None = None,
        attend_own: Callable[..., Array] = attend,
    ) -> tuple[Array, list[Array]]:
        """The features; and the last layer's weights, if the source is `attending`."""
        length = embedded.shape[1]
        bias = self._square_bias(length, sight.causal) if bias is None else bias

        def own(projected: Array) -> Array:
            queries, keys, values = self._heads(projected)
            return _join_heads(attend_own(self._scaled(queries), keys, values, sight, bias, self.dtype))

        def run(number: int, states: Array) -> tuple[Array, list[Array]]:
            layer, weights = self.layers[number], []
            if source is None:
                return layer(states, own, drop=drop), []

            def cross(projected: Array) -> Array:
                queries = self._scaled(*self._heads(projected))
                keys, values = self._remember(layer, source.encoded)
                if not source.attending or layer is not self.layers[-1]:
                    return _join_heads(attend(queries, keys, values, source.sight, None, self.dtype))
                context, attention = read(
                    queries, KeysValues.of(keys, values), source.sight.mask(keys.shape[1])
                )
                weights.append(attention)
                return _join_heads(context)

            return layer(states, own, cross, functools.partial(source.after, number), drop), weights

        self._check_length(length)
        states = self._enter(embedded, jnp.arange(length) if positions is None else positions)
        for number in range(len(self.layers)):
            through = functools.partial(run, number)
            states, weights = (jax.checkpoint(through) if self.config.rematerialize else through)(states)
        return self._leave(states), weights

    def _remember(self, layer: Layer, encoded: Array) -> list[Array]:
        sublayer = layer.cross_attention
        assert sublayer is not None and sublayer.memory is not None, "only a decoder reads a source"
        return self._heads(sublayer.memory(encoded))

    def _heads(self, projected: Array) -> list[Array]:
        """Each of the projections that lie side by side, as [B, T, H, D]."""
        parts = projected.reshape(*projected.shape[:2], -1, *self.config.head_shape)
        return list(jnp.unstack(parts, axis=2))

    def _scaled(self, queries: Array) -> Array:
        return queries * queries.shape[-1] ** -0.5 if self.config.scale_attention else queries

    def _enter(self, embedded: Array, positions: Int[Array, "*#B #T"]) -> Array:
        if self.config.positions == "sinusoidal":
            embedded += sinusoids(positions, self.config.width)
        elif self.config.positions == "learned":
            embedded += jnp.take(jnp.asarray(self.positions), positions, axis=0, mode="clip")
        return embedded if self.embedding_norm is None else self.embedding_norm(embedded)

    def _leave(self, states: Array) -> Array:
        return states if self.final_norm is None else self.final_norm(states)

    def _square_bias(self, length: int, causal: bool) -> Array | None:
        return self._bias(jnp.arange(length) - jnp.arange(length)[None, :, None], causal)

    def _bias(self, offsets: Int[Array, "#B #T S"], causal: bool) -> Array | None:
        if self.config.positions != "relative":
            return None
        return relative_bias(jnp.asarray(self.positions), offsets, self.config.max_distance, causal)

    def _check_length(self, length: int) -> None:
        if self.config.positions == "learned" and length > self.config.max_positions:
            raise InputError(
                f"the model has learned {self.config.max_positions} positions, too few for {length} tokens; "
                "lower the length limits"
            )


def _join_heads(context: Float[Array, "B T H D"]) -> Array:
    return context.reshape(*context.shape[:2], -1)
