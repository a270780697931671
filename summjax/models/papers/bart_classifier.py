"""BART as a classifier (Lewis et al. 2020): both halves read the text, and the last state is classified."""

from typing import ClassVar

import flax.linen as nn
import jax.numpy as jnp
from jaxtyping import Array, Float, Int
from pydantic import NonNegativeInt, PositiveInt

from summjax.kernels.indexing import look_up
from summjax.models.config import ModelConfig
from summjax.models.interface import Model
from summjax.models.papers.bert import Head
from summjax.models.stack import Stack
from summjax.models.transformer.blocks import BlockConfig


class BartClassifierConfig(ModelConfig, BlockConfig):
    name: str = "bart_classifier"
    encoder_layers: PositiveInt
    decoder_layers: PositiveInt
    scale_embedding: bool
    start_token: NonNegativeInt
    labels: tuple[str, ...]


class BartClassifier(Model):
    config: BartClassifierConfig

    classified_token: ClassVar[int] = -1

    @nn.compact
    def packed_logits(
        self, ids: Int[Array, "B S"], segments: Array, positions: Array, texts: Array
    ) -> Float[Array, "B S L"]:
        """As `Bert`'s. BART has no use for `segments`."""
        config, width = self.config, self.config.width
        words = self.param("embedding", nn.initializers.normal(0.5), (self.vocabulary_size, width))

        def embed(ids: Array) -> Array:
            return look_up(words, ids) * (width**0.5 if config.scale_embedding else 1)

        encoder = Stack(config, config.encoder_layers, self.dtype, name="encoder")()
        decoder = Stack(config, config.decoder_layers, self.dtype, decoder=True, name="decoder")()
        previous = jnp.where(positions == 0, config.start_token, jnp.roll(ids, 1, axis=1))
        states = decoder.packed(
            embed(previous), positions, texts, encoder.packed(embed(ids), positions, texts)
        )
        return Head.new(width, len(config.labels), self.dtype)(states)
