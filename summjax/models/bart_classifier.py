"""BART as a classifier (Lewis et al. 2020): both halves read the text, and the last state is classified."""

from typing import ClassVar

import flax.linen as nn
import jax.numpy as jnp
from jax.typing import DTypeLike
from jaxtyping import Array, Float, Int
from pydantic import NonNegativeInt, PositiveInt

from summjax.models.bert import Head
from summjax.models.blocks import BlockConfig
from summjax.models.stack import Stack


class BartClassifierConfig(BlockConfig):
    encoder_layers: PositiveInt
    decoder_layers: PositiveInt
    scale_embedding: bool
    start_token: NonNegativeInt
    labels: tuple[str, ...]


class BartClassifier(nn.Module):
    config: BartClassifierConfig
    vocabulary_size: int
    dtype: DTypeLike = jnp.float32

    classified_token: ClassVar[int] = -1

    @nn.compact
    def packed_logits(
        self, ids: Int[Array, "B S"], segments: Array, positions: Array, texts: Array
    ) -> Float[Array, "B S L"]:
        """As `Bert`'s. BART has no use for `segments`."""
        config, width = self.config, self.config.width
        words = self.param("embedding", nn.initializers.normal(0.5), (self.vocabulary_size, width))

        def embed(ids: Array) -> Array:
            return jnp.take(words, ids, axis=0, mode="clip") * (width**0.5 if config.scale_embedding else 1)

        encoder = Stack(config, config.encoder_layers, self.dtype, name="encoder")()
        decoder = Stack(config, config.decoder_layers, self.dtype, decoder=True, name="decoder")()
        previous = jnp.where(positions == 0, config.start_token, jnp.roll(ids, 1, axis=1))
        states = decoder.packed(
            embed(previous), positions, texts, encoder.packed(embed(ids), positions, texts)
        )
        return Head.new(width, len(config.labels), self.dtype)(states)
