"""What every model that reads ids shares: the embedding look-up and dropout.

`examples` holds the examples' numbers, which dropout follows. It is given only in training.
"""

from typing import ClassVar

import jax.numpy as jnp
from jaxtyping import Array, Float, Int

from summjax.base.settings import Fraction
from summjax.models.dropout import dropout, example_mask
from summjax.models.interface import Model, ModelConfig
from summjax.text.vocabulary import UNKNOWN


class ReaderConfig(ModelConfig):
    dropout: Fraction = 0.0
    word_dropout: Fraction = 0.0

    adjustable: ClassVar = frozenset({"dropout", "word_dropout"})


class Reader(Model):
    def known(self, ids: Array) -> Array:
        return jnp.where(ids < self.vocabulary_size, ids, UNKNOWN)

    def embed(
        self,
        table: Float[Array, "V E"],
        ids: Int[Array, "B ..."],
        examples: Int[Array, " B"] | None = None,
        scale: float = 1.0,
    ) -> Float[Array, "B ... E"]:
        """Extended ids read as UNKNOWN, and so do the words that word dropout hides."""
        if examples is not None and self.config.word_dropout:
            hidden = example_mask(self.make_rng("dropout"), examples, self.config.word_dropout, ids.shape[1:])
            ids = jnp.where(hidden, UNKNOWN, ids)
        return self.drop(scale * jnp.take(table, self.known(ids), axis=0, mode="clip"), examples)

    def drop(self, values: Float[Array, "B ..."], examples: Int[Array, " B"] | None) -> Array:
        if examples is None or not self.config.dropout:
            return values
        return dropout(self.make_rng("dropout"), examples, self.config.dropout, values)
