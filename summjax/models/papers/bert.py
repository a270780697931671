"""BERT (Devlin et al. 2019) and RoBERTa (Liu et al. 2019): an encoder, with a classifier if it has labels."""

import functools
from typing import ClassVar, Literal, NamedTuple

import flax.linen as nn
import jax
import jax.numpy as jnp
from jax.typing import DTypeLike
from jaxtyping import Array, Bool, Float, Int
from pydantic import NonNegativeInt, PositiveFloat, PositiveInt

from summjax.base.settings import Fraction
from summjax.data.batches import FILLER, Batch
from summjax.data.labelled_examples import Tokens
from summjax.kernels.indexing import look_up
from summjax.kernels.linear import Linear
from summjax.models.config import ModelConfig
from summjax.models.interface import Loss, Model, Totals
from summjax.models.linear import Dense
from summjax.models.stack import Stack
from summjax.models.transformer.blocks import BlockConfig, Transform, unchanged
from summjax.models.transformer.layers import Layers


class BertConfig(ModelConfig, BlockConfig):
    """The defaults are BERT-base's."""

    task: ClassVar[str] = "classify"
    adjustable: ClassVar = frozenset({"dropout", "frozen_layers"})

    name: str = "bert"
    width: PositiveInt = 768
    heads: PositiveInt = 12
    hidden_size: PositiveInt = 3072
    activation: Literal["relu", "gelu", "gelu_tanh", "silu"] = "gelu"
    norm_first: bool = False
    norm_epsilon: PositiveFloat = 1e-12
    embedding_norm: bool = True
    positions: Literal["sinusoidal", "learned", "relative"] = "learned"
    max_positions: PositiveInt = 512
    layers: PositiveInt = 12
    frozen_layers: NonNegativeInt = 0
    """The lowest, which get no gradient. With any, neither do the embeddings."""
    segments: PositiveInt = 2
    labels: tuple[str, ...] = ()
    dropout: Fraction = 0.1


class Encoded(NamedTuple):
    states: Float[Array, "B S D"]
    logits: Float[Array, "B L"] | None


class Head(NamedTuple):
    """From a token's state to the labels' logits."""

    pooler: Linear
    classifier: Linear

    @staticmethod
    def new(width: int, labels: int, dtype: DTypeLike) -> "Head":
        """Its parameters become those of the module that calls this."""
        pooler = Dense((width, width), dtype, name="pooler")()
        return Head(pooler, Dense((width, labels), dtype, name="classifier")())

    def __call__(self, states: Array, drop: Transform = unchanged) -> Array:
        return self.classifier(drop(jnp.tanh(self.pooler(states))))


class Bert(Model):
    config: BertConfig

    classified_token: ClassVar[int] = 0

    def __call__(
        self,
        ids: Int[Array, "B S"],
        real: Bool[Array, "B S"],
        segments: Int[Array, "B S"],
        examples: Int[Array, " B"] | None = None,
    ) -> Encoded:
        """Rows are padded on the right. `examples`, their numbers, turn on the "dropout" key."""
        drop = functools.partial(self.drop, examples=examples)
        embedded, encoder, head = self._parts(ids, segments)
        states = (
            encoder.encode_for_inference(embedded, real)
            if examples is None
            else encoder.encode(embedded, real, drop)
        )
        return Encoded(states, head(states[:, self.classified_token], drop) if head else None)

    def packed_logits(
        self, ids: Int[Array, "B S"], segments: Array, positions: Array, texts: Array
    ) -> Float[Array, "B S L"]:
        """For rows of several `texts`. Those of a text stand at its `classified_token`."""
        embedded, encoder, head = self._parts(ids, segments)
        assert head is not None, "a classifier has labels"
        return head(encoder.packed(embedded, positions, texts))

    @nn.compact
    def _parts(self, ids: Array, segments: Array) -> tuple[Array, Layers, Head | None]:
        config, width, small = self.config, self.config.width, nn.initializers.normal(0.5)
        words = self.param("embedding", small, (self.vocabulary_size, width))
        kinds = self.param("segments", small, (config.segments, width))
        embedded = look_up(words, ids) + look_up(kinds, segments)
        encoder = Stack(config, config.layers, self.dtype, name="encoder")()
        if frozen := config.frozen_layers:
            embedded, fixed = jax.lax.stop_gradient((embedded, encoder))
            encoder = fixed.replace(layers=fixed.layers[:frozen] + encoder.layers[frozen:])
        return embedded, encoder, Head.new(width, len(config.labels), self.dtype) if config.labels else None


class BertClassifier(Model):
    """`Bert` as the trainer takes it. A batch's sources are `Tokens`, and its targets places in `labels`."""

    config: BertConfig

    @nn.compact
    def __call__(self, batch: Batch, *, train: bool = False, label_smoothing: float = 0.0) -> Loss:
        bert = Bert(self.config, self.vocabulary_size, self.dtype, name="bert")
        ids, real, segments = batch.source
        logits = bert(ids, real, segments, batch.example if train else None).logits
        assert logits is not None, "a classifier has labels"
        present, losses = batch.example != FILLER, -jax.nn.log_softmax(logits)
        loss = jnp.sum(jnp.take_along_axis(losses, batch.target[:, None], axis=1)[:, 0] * present)
        uniform = jnp.sum(losses.mean(1) * present)
        right = jnp.sum((logits.argmax(1) == batch.target) & present, dtype=jnp.float32)
        totals = Totals(present.sum(), real.sum(), present.sum(), None, {"loss": loss, "accuracy": right})
        return (1 - label_smoothing) * loss + label_smoothing * uniform, totals

    @nn.nowrap
    def example_batch(self) -> Batch:
        ids = jnp.zeros((1, 1), jnp.int32)
        return Batch(Tokens(ids, ids == 0, ids), ids[0], ids[0])
