"""What the models that pick sentences share: a GRU over each sentence's words, and one over the sentences.

Axes: B examples, N sentences, W words of a sentence, K picks, D width.
"""

from typing import Annotated, ClassVar

import flax.linen as nn
import jax.numpy as jnp
from jaxtyping import Array, Bool, Float, Int
from pydantic import Field, NonNegativeFloat, PositiveInt

from summjax.base.choices import Redundancy
from summjax.base.settings import Fraction
from summjax.data.batches import Batch
from summjax.data.sentence_examples import PICKS, SENTENCE_FEATURES, WORD_MARKS, Oracle, Sentences
from summjax.kernels.indexing import look_up
from summjax.models.config import ModelConfig
from summjax.models.gru import GRU, bidirectional_gru
from summjax.models.interface import Loss, Model, Totals
from summjax.text.vocabulary import PAD


class SelectorConfig(ModelConfig):
    """The GRUs' sizes are for each direction."""

    task: ClassVar[str] = "select"
    adjustable: ClassVar = ModelConfig.adjustable | {
        "word_dropout",
        "sentence_dropout",
        "document_dropout",
        "word_cost",
        "redundancy",
    }

    word_dropout: Fraction = 0.0
    max_sentences: Annotated[int, Field(ge=1, le=1024)] = 100
    max_words: Annotated[int, Field(ge=1, le=1024)] = 50
    embedding_size: PositiveInt = 100
    word_size: PositiveInt = 200
    sentence_size: PositiveInt = 200
    features: bool = False
    sentence_dropout: Fraction = 0.0
    document_dropout: Fraction = 0.0
    word_cost: NonNegativeFloat = 0.0
    """Taken off a sentence's score for each of its words when summarizing."""
    redundancy: Redundancy = "duplicates"


class Selector(Model):
    """A subclass gives `losses` and `scores`. Both get the outputs of the sentences' GRU."""

    config: SelectorConfig
    mean_pooling: ClassVar[bool] = True
    """Otherwise a sentence is the final states of its words' GRU."""

    def setup(self) -> None:
        config, normal = self.config, nn.initializers.normal
        width, features = config.embedding_size, SENTENCE_FEATURES * config.features
        self.embedding = self.param("embedding", normal(0.1), (self.vocabulary_size, width))
        if config.features:
            self.marks = self.param("marks", normal(0.3), (WORD_MARKS, width))
        self.words = GRU(width, config.word_size, self.dtype, bidirectional=True)
        self.sentences = GRU(
            2 * config.word_size + features, config.sentence_size, self.dtype, bidirectional=True
        )

    def __call__(self, batch: Batch, *, train: bool = False, label_smoothing: float = 0.0) -> Loss:
        encoded, real = self.read(batch.source, batch.example if train else None)
        loss = self.losses(encoded, real, batch.target).sum()
        words = jnp.sum(batch.source.words != PAD)
        return loss, Totals(real.any(1).sum(), words, real.sum(), None, {"loss": loss})

    def rank(self, source: Sentences) -> Float[Array, "B N"]:
        """The higher a sentence's score, the sooner it is picked. Padding gets minus infinity."""
        encoded, real = self.read(source)
        return jnp.where(real, self.scores(encoded, real), -jnp.inf)

    def losses(
        self, encoded: Float[Array, "B N D"], real: Bool[Array, "B N"], oracle: Oracle
    ) -> Float[Array, " B"]:
        raise NotImplementedError

    def scores(self, encoded: Float[Array, "B N D"], real: Bool[Array, "B N"]) -> Float[Array, "B N"]:
        raise NotImplementedError

    def read(
        self, source: Sentences, examples: Int[Array, " B"] | None = None
    ) -> tuple[Float[Array, "B N D"], Bool[Array, "B N"]]:
        """Each sentence in its context, and whether it exists. `examples` are given only in training."""
        config, (batch, height, width) = self.config, source.words.shape
        present = (source.words != PAD).reshape(-1, width)
        embedded = self._embed(source, examples).reshape(batch * height, width, -1)
        outputs, final = bidirectional_gru(self.words(), embedded, present)
        vectors = (masked_mean(outputs, present) if self.mean_pooling else final).reshape(batch, height, -1)
        vectors = self.drop(vectors, examples, config.sentence_dropout)
        if config.features:
            vectors = jnp.concatenate([vectors, source.features], axis=-1)
        real = source.words[..., 0] != PAD
        encoded, _ = bidirectional_gru(self.sentences(), vectors, real)
        return self.drop(encoded, examples, config.document_dropout), real

    @nn.nowrap
    def example_batch(self) -> Batch:
        ids = jnp.ones((1, 1, 1), jnp.int32)
        source = Sentences(ids, ids, jnp.zeros((1, 1, SENTENCE_FEATURES)))
        oracle = Oracle(jnp.zeros((1, PICKS), jnp.int32), jnp.zeros((1, 1, PICKS, 2)))
        return Batch(source, oracle, ids[0, 0])

    def _embed(self, source: Sentences, examples: Array | None) -> Float[Array, "B N W D"]:
        embedded = self.embed(self.embedding, source.words, examples, self.config.word_dropout)
        embedded = self.drop(embedded, examples)
        if not self.config.features:
            return embedded
        return embedded + look_up(self.marks, source.marks.astype(jnp.int32))


def masked_mean(values: Float[Array, "B N *D"], real: Bool[Array, "B N"]) -> Float[Array, "B *D"]:
    """Over the second axis. Zero for a row of padding."""
    weights = real / jnp.maximum(real.sum(1, keepdims=True), 1)
    return jnp.sum(values * jnp.expand_dims(weights, range(2, values.ndim)), axis=1)
