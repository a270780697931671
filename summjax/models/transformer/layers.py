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
from summjax.kernels.attention import KeysValues, Mask, Stored, attend, attend_to_stored
from summjax.kernels.encoder import Encoder, encode_batch
from summjax.kernels.int8 import Int8
from summjax.kernels.kv_slots import KVSlots
from summjax.models.transformer.blocks import BlockConfig, Layer, Norm, Transform, unchanged
from summjax.models.transformer.kv_cache import KVCache
from summjax.models.transformer.positions import relative_bias, sinusoids

AfterSource = Callable[[int, Array], Array]
"""Changes the states between the cross-attention and the feed-forward network of the layer of that number."""


class CrossKeysValues(NamedTuple):
    """What the decoder's layers read of the source: once for an example, however many beams it has."""

    layers: tuple[Stored, ...]
    real: Bool[Array, "B S"]


def _no_addition(number: int, states: Array) -> Array:
    return states


class _CrossAttention(NamedTuple):
    encoded: Float[Array, "B S D"]
    mask: Mask
    after: AfterSource = _no_addition
    with_weights: bool = False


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
        return self._whole(embedded, Mask(real), drop=drop)[0]

    def encode_for_inference(self, embedded: Array, real: Array) -> Array:
        """`encode`, where no gradient is wanted."""

        def encoder_for(length: int) -> Encoder:
            bias = self._square_bias(length, False)
            return lambda embedded, real: self._whole(embedded, Mask(real), bias=bias, inference=True)[0]

        return encode_batch(encoder_for, embedded, real)

    def decode(
        self,
        embedded: Float[Array, "B T D"],
        encoded: Float[Array, "B S D"],
        real: Bool[Array, "B S"],
        drop: Transform = unchanged,
        after_source: AfterSource = _no_addition,
        with_attention: bool = False,
    ) -> tuple[Float[Array, "B T D"], Float[Array, "B T S"] | None]:
        """All steps at once, for teacher forcing; and if asked for, the attention that `step` returns."""
        source = _CrossAttention(encoded, Mask(real), after_source, with_attention)
        features, weights = self._whole(embedded, Mask(causal=True), source, drop)
        return features, weights[0].mean(1) * real[:, None] if with_attention else None

    def packed(
        self,
        embedded: Float[Array, "B S D"],
        positions: Int[Array, "B S"],
        texts: Int[Array, "B S"],
        encoded: Float[Array, "B S D"] | None = None,
    ) -> Float[Array, "B S D"]:
        """For rows of several texts, each of which sees only itself. A decoder's `encoded` lies alike."""
        source = None if encoded is None else _CrossAttention(encoded, Mask(segments=texts))
        return self._whole(
            embedded, Mask(causal=encoded is not None, segments=texts), source, positions=positions
        )[0]

    def start(
        self, encoded: Float[Array, "B S D"], real: Bool[Array, "B S"]
    ) -> tuple[CrossKeysValues, KVCache]:
        """With int8 weights, keys and values are kept in int8 too."""
        dtype = jnp.int8 if isinstance(self.layers[0].attention.outer.kernel, Int8) else self.dtype
        layers = tuple(
            KeysValues.of(*self._remember(layer, encoded)).stored_as(dtype) for layer in self.layers
        )
        return CrossKeysValues(layers, real), KVCache.empty(
            len(layers), len(real), *self.config.head_shape, dtype
        )

    def step(
        self,
        embedded: Float[Array, "B K D"],
        memory: CrossKeysValues,
        cache: KVCache,
        after_source: AfterSource = _no_addition,
        prefix: Bool[Array, "B K"] | None = None,
    ) -> tuple[Float[Array, "B K D"], Float[Array, "B K S"], KVCache]:
        """The features, the last layer's attention to the source as a mean over heads, and the cache.

        Given which are real, the K tokens are a `prefix` for all beams, and not one token for each.
        """
        self._check_length(cache.steps)
        positions = cache.next_positions(1 if prefix is None else prefix.shape[1])
        cache, slots, visible = cache.with_step() if prefix is None else cache.with_prefix(prefix)
        bias = self._bias(cache.positions[:, None] - positions[..., None], True)
        written, weights = [], []

        def own(past: KVSlots, projected: Array) -> Array:
            queries, keys, values = self._heads(projected)
            written.append(past.written(keys, values, slots))
            return _join_heads(written[-1].attend(self._scaled(queries), visible, bias))

        def cross(source: Stored, projected: Array) -> Array:
            context, attention = attend_to_stored(
                self._scaled(*self._heads(projected)), source, memory.real[:, None]
            )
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
        mask: Mask,
        source: _CrossAttention | None = None,
        drop: Transform = unchanged,
        positions: Array | None = None,
        bias: Array | None = None,
        inference: bool = False,
    ) -> tuple[Array, list[Array]]:
        """The features; and the last layer's weights, if the source is `with_weights`."""
        length = embedded.shape[1]
        bias = self._square_bias(length, mask.causal) if bias is None else bias

        def own(projected: Array) -> Array:
            queries, keys, values = self._heads(projected)
            return _join_heads(attend(self._scaled(queries), keys, values, mask, bias, self.dtype, inference))

        def run(number: int, states: Array) -> tuple[Array, list[Array]]:
            layer, weights = self.layers[number], []
            if source is None:
                return layer(states, own, drop=drop), []

            def cross(projected: Array) -> Array:
                queries = self._scaled(*self._heads(projected))
                keys, values = self._remember(layer, source.encoded)
                if not source.with_weights or layer is not self.layers[-1]:
                    return _join_heads(attend(queries, keys, values, source.mask, None, self.dtype))
                context, attention = attend_to_stored(
                    queries, KeysValues.of(keys, values), source.mask.dense(keys.shape[1])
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

    def _enter(self, embedded: Array, positions: Int[Array, "*positions"]) -> Array:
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
