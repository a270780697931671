"""A Transformer's encoder or decoder: over whole sequences, or one step at a time."""

import functools
from collections.abc import Callable
from typing import Any, NamedTuple

import flax.struct
import jax
import jax.numpy as jnp
from jax.typing import DTypeLike
from jaxtyping import Array, Bool, Float, Int

from summjax.base.errors import InputError
from summjax.kernels.attention import KeysValues, Mask, Stored, attend, attend_to_stored
from summjax.kernels.encoder import Encoder, encode_batch
from summjax.kernels.int8 import Int8
from summjax.models.transformer.blocks import BlockConfig, Layer, Norm, Transform, unchanged
from summjax.models.transformer.kv_cache import KVCache
from summjax.models.transformer.positions import relative_bias, sinusoids

AfterSource = Callable[[int, Array], Array]
"""Changes the states between the cross-attention and the feed-forward network of the layer of that number."""
_Attention = Callable[..., tuple[Array, Any]]
"""From a layer's number and its queries, keys and values to the context, and anything to be kept of it."""


class CrossKeysValues(NamedTuple):
    """What the decoder's layers read of the source: once for an example, however many beams it has."""

    layers: list[Stored]
    real: Bool[Array, "B S"]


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
        return self._run(embedded, self._among(real.shape[1], Mask(real)), drop=drop)[0]

    def encode_for_inference(self, embedded: Array, real: Array) -> Array:
        """`encode`, where no gradient is wanted."""

        def encoder_for(length: int) -> Encoder:
            bias = self._square_bias(length, False)
            return lambda embedded, real: self._run(embedded, self._attention(Mask(real), bias, True))[0]

        return encode_batch(encoder_for, embedded, real)

    def decode(
        self,
        embedded: Float[Array, "B T D"],
        encoded: Float[Array, "B S D"],
        real: Bool[Array, "B S"],
        drop: Transform = unchanged,
        after_source: AfterSource | None = None,
        with_attention: bool = False,
    ) -> tuple[Float[Array, "B T D"], Float[Array, "B T S"] | None]:
        """All steps at once, for teacher forcing; and if asked for, the attention that `step` returns."""

        def cross(number: int, queries: Array) -> tuple[Array, Any]:
            keys, values = self._remember(number, encoded)
            if with_attention and number == len(self.layers) - 1:
                return attend_to_stored(queries, KeysValues.of(keys, values), real[:, None])
            return self._attention(Mask(real))(number, queries, keys, values)

        own = self._among(embedded.shape[1], Mask(causal=True))
        features, kept = self._run(embedded, own, cross, after_source, drop)
        return features, kept[-1][1].mean(1) * real[:, None] if with_attention else None

    def packed(self, embedded: Array, positions: Array, texts: Array, encoded: Array | None = None) -> Array:
        """For rows of several `texts`, each of which sees only itself. A decoder's `encoded` lies alike."""

        def cross(number: int, queries: Array) -> tuple[Array, Any]:
            return self._attention(Mask(segments=texts))(number, queries, *self._remember(number, encoded))

        own = self._among(texts.shape[1], Mask(causal=encoded is not None, segments=texts))
        return self._run(embedded, own, cross, positions=positions)[0]

    def start(self, encoded: Array, real: Array) -> tuple[CrossKeysValues, KVCache]:
        """With int8 weights, keys and values are kept in int8 too."""
        dtype = jnp.int8 if isinstance(self.layers[0].attention.outer.kernel, Int8) else self.dtype
        layers = [
            KeysValues.of(*self._remember(n, encoded)).stored_as(dtype) for n in range(len(self.layers))
        ]
        cache = KVCache.empty(len(layers), len(real), *self.config.head_shape, dtype)
        return CrossKeysValues(layers, real), cache

    def step(
        self,
        embedded: Float[Array, "B K D"],
        memory: CrossKeysValues,
        cache: KVCache,
        after_source: AfterSource | None = None,
        prefix: Bool[Array, "B K"] | None = None,
    ) -> tuple[Float[Array, "B K D"], Float[Array, "B K S"], KVCache]:
        """The features, the last layer's attention to the source as a mean over heads, and the cache.

        Given which are real, the K tokens are a `prefix` for all beams, and not one token for each.
        """
        self._check_length(cache.steps)
        positions, real = cache.next_positions(1 if prefix is None else prefix.shape[1]), memory.real[:, None]
        cache, slots, visible = cache.with_step() if prefix is None else cache.with_prefix(prefix)
        bias = self._bias(cache.positions[:, None] - positions[..., None], True)

        def own(number: int, queries: Array, keys: Array, values: Array) -> tuple[Array, Any]:
            written = cache.layers[number].written(keys, values, slots)
            return written.attend(queries, visible, bias), written

        def cross(number: int, queries: Array) -> tuple[Array, Any]:
            return attend_to_stored(queries, memory.layers[number], real)

        features, kept = self._run(embedded, own, cross, after_source, positions=positions)
        return features, kept[-1][1].mean(1) * real, cache.replace(layers=tuple(each[0] for each in kept))

    def _run(
        self,
        embedded: Array,
        own: _Attention,
        cross: _Attention | None = None,
        after_source: AfterSource | None = None,
        drop: Transform = unchanged,
        positions: Array | None = None,
    ) -> tuple[Array, list[list[Any]]]:
        """The features, and what each layer's attentions have kept."""

        def through(number: int, states: Array) -> tuple[Array, list[Any]]:
            def mix(attention: Any, projected: Array) -> Array:
                queries, *keys_values = self._heads(projected)
                scale = queries.shape[-1] ** -0.5 if self.config.scale_attention else 1.0
                context, extra = attention(number, queries * scale, *keys_values)
                extras.append(extra)
                return jax.lax.collapse(context, 2)

            layer, extras = self.layers[number], list[Any]()
            states = layer.attention(states, functools.partial(mix, own), drop)
            if layer.cross_attention:
                states = layer.cross_attention(states, functools.partial(mix, cross), drop)
                states = after_source(number, states) if after_source else states
            return layer.feed_forward(states, self.config.activate, drop), extras

        positions = jnp.arange(embedded.shape[1])[None] if positions is None else positions
        states, kept = self._enter(embedded, positions), []
        for number in range(len(self.layers)):
            run = functools.partial(through, number)
            states, extras = (jax.checkpoint(run) if self.config.rematerialize else run)(states)
            kept.append(extras)
        return self.final_norm(states) if self.final_norm else states, kept

    def _among(self, length: int, mask: Mask) -> _Attention:
        return self._attention(mask, self._square_bias(length, mask.causal))

    def _attention(self, mask: Mask, bias: Array | None = None, inference: bool = False) -> _Attention:
        return lambda _, q, k, v: (attend(q, k, v, mask, bias, self.dtype, inference), None)

    def _remember(self, number: int, encoded: Any) -> list[Array]:
        sublayer = self.layers[number].cross_attention
        assert sublayer is not None and sublayer.memory is not None, "only a decoder reads a source"
        return self._heads(sublayer.memory(encoded))

    def _heads(self, projected: Array) -> list[Array]:
        """Each of the projections that lie side by side, as [B, T, H, D]."""
        parts = projected.reshape(*projected.shape[:2], -1, *self.config.head_shape)
        return list(jnp.unstack(parts, axis=2))

    def _enter(self, embedded: Array, positions: Int[Array, "#B #T"]) -> Array:
        if self.config.positions == "sinusoidal":
            embedded += sinusoids(positions, self.config.width)
        elif self.config.positions == "learned":
            embedded += jnp.take(jnp.asarray(self.positions), positions, axis=0, mode="clip")
        return embedded if self.embedding_norm is None else self.embedding_norm(embedded)

    def _square_bias(self, length: int, causal: bool) -> Array | None:
        self._check_length(length)
        return self._bias(jnp.arange(length)[None, None] - jnp.arange(length)[None, :, None], causal)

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
