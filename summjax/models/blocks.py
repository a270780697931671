"""The Transformer's blocks, for encoders and decoders. As with `Dense`, modules return plain pytrees."""

import functools
from collections.abc import Callable
from typing import Literal, NamedTuple, Self

import flax.linen as nn
import flax.struct
import jax
import jax.numpy as jnp
from jax.typing import DTypeLike
from jaxtyping import Array, Bool, Float, Int
from pydantic import Field, PositiveFloat, PositiveInt, model_validator

from summjax.errors import InputError
from summjax.models.beams import Cache, KeysValues
from summjax.models.linear import Dense, Linear
from summjax.models.multihead import attend, read
from summjax.models.positions import relative_bias, sinusoids
from summjax.settings import Settings

Dropout = Callable[[Array], Array]

_ACTIVATIONS: dict[str, Callable[[Array], Array]] = {
    "relu": nn.relu,
    "gelu": lambda x: 0.5 * x * (1 + jax.lax.erf(x * 0.5**0.5)),  # nn.gelu's erfc takes twice as long.
    "gelu_tanh": nn.gelu,
    "silu": nn.silu,
}
_TOKENS_AT_A_TIME = 1024


class BlockConfig(Settings):
    """The sizes are those of Vaswani et al.'s base model."""

    width: PositiveInt = 512
    heads: PositiveInt = 8
    head_size: PositiveInt | None = None
    hidden_size: PositiveInt = 2048
    activation: Literal["relu", "gelu", "gelu_tanh", "silu"] = "relu"
    gated: bool = False
    biases: bool = True
    norm: Literal["layer", "rms"] = "layer"
    norm_first: bool = True
    norm_epsilon: PositiveFloat = 1e-5
    embedding_norm: bool = False
    scale_attention: bool = True
    positions: Literal["sinusoidal", "learned", "relative"] = "sinusoidal"
    max_positions: PositiveInt = 1024
    position_buckets: int = Field(32, ge=4)
    max_distance: PositiveInt = 128

    @model_validator(mode="after")
    def _check_sizes(self) -> Self:
        if self.head_size is None and self.width % self.heads:
            raise ValueError(f"width {self.width} is no multiple of heads {self.heads}; give a head_size")
        if self.max_distance <= self.position_buckets // 2:
            raise ValueError(f"max_distance must exceed half of position_buckets {self.position_buckets}")
        return self

    @property
    def head_shape(self) -> tuple[int, int]:
        return self.heads, self.head_size or self.width // self.heads


class Norm(NamedTuple):
    scale: Float[Array, " D"]
    bias: Float[Array, " D"] | None


class Sublayer(NamedTuple):
    """Attention or a feed-forward network, between two products."""

    norm: Norm
    inner: Linear  # Queries, keys and values side by side; or a gate and what it lets through.
    outer: Linear
    memory: Linear | None  # Cross-attention's keys and values.


class Layer(NamedTuple):
    attention: Sublayer
    cross_attention: Sublayer | None
    feed_forward: Sublayer


class Memory(NamedTuple):
    """What the decoder's layers read of the source: once for an example, however many beams it has."""

    layers: tuple[KeysValues, ...]
    real: Bool[Array, "B S"]


def _no_dropout(values: Array) -> Array:
    return values


class Layers(flax.struct.PyTreeNode):
    """An encoder or a decoder, from embedded tokens to features."""

    layers: tuple[Layer, ...]
    positions: Array | None
    embedding_norm: Norm | None
    final_norm: Norm | None
    config: BlockConfig = flax.struct.field(pytree_node=False)
    dtype: DTypeLike = flax.struct.field(pytree_node=False)

    def encode(
        self, embedded: Float[Array, "B S D"], real: Bool[Array, "B S"], drop: Dropout = _no_dropout
    ) -> Float[Array, "B S D"]:
        return self._whole(embedded, real[:, None], self._square_bias(real.shape[1], False), drop)

    def encode_for_inference(self, embedded: Array, real: Array) -> Array:
        """`encode`. A CPU takes a few examples at a time, which its caches hold, and skips filler."""
        examples, length = real.shape
        together = max(n for n in range(1, max(_TOKENS_AT_A_TIME // length, 1) + 1) if examples % n == 0)
        if jax.default_backend() != "cpu" or together == examples:
            return self.encode(embedded, real)
        bias = self._square_bias(length, False)

        def group(inputs: tuple[Array, Array]) -> Array:
            embedded, real = inputs
            run = functools.partial(self._whole, embedded, real[:, None], bias, _no_dropout)
            return jax.lax.cond(real.any(), run, lambda: embedded)

        groups = jax.tree.map(lambda leaf: leaf.reshape(-1, together, *leaf.shape[1:]), (embedded, real))
        return jax.lax.map(group, groups).reshape(embedded.shape)

    def decode(
        self,
        embedded: Float[Array, "B T D"],
        encoded: Float[Array, "B S D"],
        real: Bool[Array, "B S"],
        drop: Dropout = _no_dropout,
    ) -> Float[Array, "B T D"]:
        """All steps at once, for teacher forcing."""
        length = embedded.shape[1]

        def cross(sublayer: Sublayer, queries: Array) -> Array:
            keys, values = self._remember(sublayer, encoded)
            return self._attend(self._heads(queries)[0], keys, values, real[:, None], None)

        earlier = jnp.tri(length, dtype=bool)[None]
        return self._whole(embedded, earlier, self._square_bias(length, True), drop, cross)

    def start(self, encoded: Float[Array, "B S D"], real: Bool[Array, "B S"]) -> tuple[Memory, Cache]:
        layers = tuple(
            KeysValues.of(*self._remember(layer.cross_attention, encoded)) for layer in self.layers
        )
        # XLA's CPU code converts a whole bfloat16 buffer to write one step into it.
        written = jnp.float32 if jax.default_backend() == "cpu" else self.dtype
        cache = Cache.empty(len(layers), len(real), *self.config.head_shape, written)
        return Memory(jax.tree.map(lambda leaf: leaf.astype(self.dtype), layers), real), cache

    def step(
        self, embedded: Float[Array, "B K D"], memory: Memory, cache: Cache
    ) -> tuple[Float[Array, "B K D"], Float[Array, "B K S"], Cache]:
        """The features, the last layer's attention to the source as a mean over heads, and the cache."""
        _, beams, steps = cache.ancestors.shape
        self._check_length(steps)
        cache, visible = cache.claimed()
        bias = self._bias(jnp.arange(steps * beams)[None] // beams - cache.position, True)
        written, weights = [], []

        def own(past: KeysValues, projected: Array) -> Array:
            queries, keys, values = self._heads(projected)
            written.append(past.with_entries(KeysValues.of(keys, values), cache.position * beams))
            return _join_heads(read(self._scaled(queries), written[-1], visible, bias)[0])

        def cross(source: KeysValues, projected: Array) -> Array:
            context, attention = read(
                self._scaled(*self._heads(projected)), source, memory.real[:, None], None
            )
            weights.append(attention)
            return _join_heads(context)

        states = self._enter(embedded, cache.position[None])
        for layer, past, source in zip(self.layers, cache.layers, memory.layers, strict=True):
            states = self._layer(
                layer, states, functools.partial(own, past), functools.partial(cross, source)
            )
        cache = cache.replace(layers=tuple(written), position=cache.position + 1)
        attention = weights[-1].mean(1) * memory.real[:, None]
        return self._normalize(self.final_norm, states), attention, cache

    def _whole(
        self,
        embedded: Array,
        visible: Array,
        bias: Array | None,
        drop: Dropout,
        cross: Callable | None = None,
    ) -> Array:
        def own(projected: Array) -> Array:
            queries, keys, values = self._heads(projected)
            return self._attend(queries, keys, values, visible, bias)

        self._check_length(embedded.shape[1])
        states = self._enter(embedded, jnp.arange(embedded.shape[1]))
        for layer in self.layers:
            states = self._layer(
                layer, states, own, cross and functools.partial(cross, layer.cross_attention), drop
            )
        return self._normalize(self.final_norm, states)

    def _layer(
        self, layer: Layer, states: Array, own: Callable, cross: Callable | None, drop: Dropout = _no_dropout
    ) -> Array:
        for sublayer, mix in zip(layer, (own, cross, self._activate), strict=True):
            if sublayer is None or mix is None:
                continue
            inputs = self._normalize(sublayer.norm, states) if self.config.norm_first else states
            states = states + drop(sublayer.outer(mix(sublayer.inner(inputs))))
            states = states if self.config.norm_first else self._normalize(sublayer.norm, states)
        return states

    def _attend(
        self, queries: Array, keys: Array, values: Array, visible: Array, bias: Array | None
    ) -> Array:
        return _join_heads(attend(self._scaled(queries), keys, values, visible, bias, self.dtype))

    def _remember(self, sublayer: Sublayer | None, encoded: Array) -> list[Array]:
        assert sublayer is not None and sublayer.memory is not None, "only a decoder reads a source"
        return self._heads(sublayer.memory(encoded))

    def _activate(self, projected: Array) -> Array:
        activation = _ACTIVATIONS[self.config.activation]
        if not self.config.gated:
            return activation(projected)
        gates, values = jnp.split(projected, 2, axis=-1)
        return activation(gates) * values

    def _heads(self, projected: Array) -> list[Array]:
        """Each of the projections that lie side by side, as [B, T, H, D]."""
        parts = projected.reshape(*projected.shape[:2], -1, *self.config.head_shape)
        return list(jnp.unstack(parts, axis=2))

    def _scaled(self, queries: Array) -> Array:
        return queries * queries.shape[-1] ** -0.5 if self.config.scale_attention else queries

    def _enter(self, embedded: Array, positions: Int[Array, " T"]) -> Array:
        if self.config.positions == "sinusoidal":
            embedded += sinusoids(positions, self.config.width)
        elif self.config.positions == "learned":
            embedded += jnp.take(jnp.asarray(self.positions), positions, axis=0, mode="clip")
        return self._normalize(self.embedding_norm, embedded)

    def _square_bias(self, length: int, causal: bool) -> Array | None:
        return self._bias(jnp.arange(length) - jnp.arange(length)[:, None], causal)

    def _bias(self, offsets: Array, causal: bool) -> Array | None:
        if self.config.positions != "relative":
            return None
        return relative_bias(jnp.asarray(self.positions), offsets, self.config.max_distance, causal)

    def _normalize(self, norm: Norm | None, values: Array) -> Array:
        if norm is None:
            return values
        if self.config.norm == "layer":
            values -= values.mean(-1, keepdims=True)
        values *= jax.lax.rsqrt(jnp.square(values).mean(-1, keepdims=True) + self.config.norm_epsilon)
        return values * norm.scale if norm.bias is None else values * norm.scale + norm.bias

    def _check_length(self, length: int) -> None:
        if self.config.positions == "learned" and length > self.config.max_positions:
            raise InputError(
                f"the model has learned {self.config.max_positions} positions, too few for {length} tokens; "
                "lower the length limits"
            )


class Stack(nn.Module):
    """The parameters of `Layers`. Their names start with the layer's number, as in `0_attention_inner`."""

    config: BlockConfig
    depth: int
    dtype: DTypeLike
    decoder: bool = False

    @nn.compact
    def __call__(self) -> Layers:
        config, init = self.config, nn.initializers
        heads, size = config.head_shape

        def dense(name: str, *shape: int) -> Linear:
            bias_init = init.zeros if config.biases else None
            return Dense(shape, self.dtype, init.lecun_normal(), bias_init, name=name)()

        def norm(name: str) -> Norm:
            scale = self.param(f"{name}_scale", init.ones, (config.width,))
            return Norm(scale, self.param(f"{name}_bias", init.zeros, scale.shape) if config.biases else None)

        def sublayer(name: str, size: int, parts: int, cross: bool = False) -> Sublayer:
            inner, outer = (
                dense(f"{name}_inner", config.width, parts * size),
                dense(f"{name}_outer", size, config.width),
            )
            memory = dense(f"{name}_memory", config.width, 2 * size) if cross else None
            return Sublayer(norm(f"{name}_norm"), inner, outer, memory)

        layers = tuple(
            Layer(
                sublayer(f"{number}_attention", heads * size, 3),
                sublayer(f"{number}_cross_attention", heads * size, 1, cross=True) if self.decoder else None,
                sublayer(f"{number}_feed_forward", config.hidden_size, 1 + config.gated),
            )
            for number in range(self.depth)
        )
        tables = {
            "learned": (config.max_positions, config.width),
            "relative": (config.position_buckets, heads),
        }
        shape = tables.get(config.positions)
        return Layers(
            layers,
            self.param("positions", init.normal(0.5), shape) if shape else None,
            norm("embedding_norm") if config.embedding_norm else None,
            norm("final_norm") if config.norm_first else None,
            config,
            self.dtype,
        )


def _join_heads(context: Float[Array, "B T H D"]) -> Array:
    return context.reshape(*context.shape[:2], -1)
