"""The parameters of a Transformer's encoder or decoder. As with `Dense`, the module returns a pytree."""

import flax.linen as nn
from jax.typing import DTypeLike

from summjax.kernels.linear import Linear
from summjax.models.linear import Dense
from summjax.models.transformer.blocks import BlockConfig, Layer, Norm, Sublayer
from summjax.models.transformer.layers import Layers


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
            return Norm.of(self, name, config)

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
