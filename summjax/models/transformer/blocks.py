"""The blocks of one Transformer layer, and their config. Like `Linear`, they are plain pytrees.

What all layers call alike is jitted, here and in attention, so that it is traced once and not for each.
"""

from collections.abc import Callable
from typing import Literal, NamedTuple, Self

import flax.linen as nn
import flax.struct
import jax
import jax.numpy as jnp
from jaxtyping import Array, Float
from pydantic import Field, PositiveFloat, PositiveInt, model_validator

from summjax.base.settings import Settings
from summjax.kernels.linear import Linear

Transform = Callable[[Array], Array]

_ACTIVATIONS: dict[str, Transform] = {
    "relu": nn.relu,
    "gelu": lambda x: 0.5 * x * (1 + jax.lax.erf(x * 0.5**0.5)),  # nn.gelu's erfc takes twice as long.
    "gelu_tanh": nn.gelu,
    "silu": nn.silu,
}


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
    rematerialize: bool = False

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

    def activate(self, projected: Array) -> Array:
        if not self.gated:
            return _ACTIVATIONS[self.activation](projected)
        gates, values = jnp.split(projected, 2, axis=-1)
        return _ACTIVATIONS[self.activation](gates) * values


def unchanged(values: Array) -> Array:
    return values


class Norm(flax.struct.PyTreeNode):
    scale: Float[Array, " D"]
    bias: Float[Array, " D"] | None
    config: BlockConfig = flax.struct.field(pytree_node=False)

    @classmethod
    def of(cls, module: nn.Module, name: str, config: BlockConfig) -> Self:
        """From the parameters `name`_scale and `name`_bias of `module`."""
        scale = module.param(f"{name}_scale", nn.initializers.ones, (config.width,))
        bias = module.param(f"{name}_bias", nn.initializers.zeros, scale.shape) if config.biases else None
        return cls(scale, bias, config)

    @jax.jit
    def __call__(self, values: Float[Array, "... D"]) -> Float[Array, "... D"]:
        if self.config.norm == "layer":
            values -= values.mean(-1, keepdims=True)
        values *= jax.lax.rsqrt(jnp.square(values).mean(-1, keepdims=True) + self.config.norm_epsilon)
        return values * self.scale if self.bias is None else values * self.scale + self.bias


class Sublayer(flax.struct.PyTreeNode):
    """Attention or a feed-forward network, between two matmuls."""

    norm: Norm
    inner: Linear  # Queries, keys and values side by side; or a gate and what it lets through.
    outer: Linear
    memory: Linear | None  # Cross-attention's keys and values.

    def __call__(self, states: Array, mix: Transform, drop: Transform) -> Array:
        if self.norm.config.norm_first:
            return states + drop(self.outer(mix(self.inner(self.norm(states)))))
        return self.norm(states + drop(self.outer(mix(self.inner(states)))))


class Layer(NamedTuple):
    attention: Sublayer
    cross_attention: Sublayer | None
    feed_forward: Sublayer
