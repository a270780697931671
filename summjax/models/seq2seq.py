"""A model that writes tokens: its interface, its embeddings, and the way back to words."""

from typing import Any

import jax.numpy as jnp
from jaxtyping import Array, Float, Int, PyTree

from summjax.data.batches import Batch
from summjax.kernels.linear import Linear
from summjax.kernels.sampled_softmax import sample_vocabulary
from summjax.models.config import GeneratorConfig, Seq2SeqConfig
from summjax.models.generator import Decoded, Targets, likelihood_loss
from summjax.models.interface import Loss, Model, Prediction
from summjax.models.linear import Dense
from summjax.text.vocabulary import PAD


class Seq2Seq(Model):
    """A subclass gives the next three methods. Its `setup` adds an embedding and an output."""

    config: GeneratorConfig
    step_projection: tuple[Linear, ...] = ()  # A search's stand-ins for `projection`, such as a shortlist.

    def encode(self, source: Any) -> tuple[PyTree, PyTree]:
        """The memory that an example's beams share, [B, ...], and the first state, [B, 1, ...]."""
        raise NotImplementedError

    def step(self, memory: PyTree, state: PyTree, tokens: Int[Array, "B K"]) -> tuple[Prediction, PyTree]:
        """Reads each beam's last token, and predicts its next."""
        raise NotImplementedError

    def teacher_force(self, batch: Batch, examples: Int[Array, " B"] | None) -> Decoded:
        """All steps at once, each reading the target token before its own."""
        raise NotImplementedError

    def log_probs(self, batch: Batch, train: bool = False) -> Float[Array, "B T"]:
        """Each target token's, exactly, and 0 for padding. Any objective can be built on these."""
        decoded = self.teacher_force(batch, batch.example if train else None)
        log_probs, _ = Targets.of(decoded, batch, self.vocabulary_size).log_probs(self.projection())
        return jnp.where(batch.target != PAD, log_probs, 0)

    def __call__(self, batch: Batch, *, train: bool = False, label_smoothing: float = 0.0) -> Loss:
        features, *rest = self.teacher_force(batch, batch.example if train else None)
        return self.word_loss(self.projection(), features, batch, train, label_smoothing, *rest)

    def word_loss(
        self,
        projection: Linear,
        features: Array,
        batch: Batch,
        train: bool,
        label_smoothing: float,
        *rest: Any,
    ) -> Loss:
        """Maximum likelihood, faster than from `log_probs`. `rest` is that of `Decoded`."""
        decoded, samples = Decoded(features, *rest), self.config.sampled_softmax
        targets = Targets.of(decoded, batch, self.vocabulary_size)
        if train and samples and samples < self.vocabulary_size:
            key = self.make_rng("dropout")
            projection, softmax = sample_vocabulary(key, samples, projection, targets.softmax)
            targets = targets._replace(softmax=softmax)
        return likelihood_loss(projection, targets, decoded, batch, label_smoothing)

    def add_embedding(self) -> None:
        table = self.config.embedding()
        self.embedding = self.param("embedding", table.initializer, (self.vocabulary_size, table.size))

    def add_projection(self, width: int, kernel_init: Any, bias_init: Any, bias_apart: bool = False) -> None:
        tied, size = self.config.tie_embeddings, self.vocabulary_size
        self.word_bias = self.param("word_bias", bias_init, (size,)) if tied or bias_apart else None
        bias_init = None if bias_apart else bias_init
        self.words = None if tied else Dense((width, size), self.dtype, kernel_init, bias_init)

    def add_output(self, width: int) -> None:
        """The layer of `features`, if there is an `output_size`, and then the projection."""
        assert isinstance(self.config, Seq2SeqConfig)
        size, init = self.config.output_size, self.config.initializers()
        self.output = Dense((width, size), self.dtype, init.other) if size else None
        self.add_projection(size or width, init.projection, init.projection_bias)

    def read(self, ids: Array, examples: Array | None = None, table: Array | None = None) -> Array:
        """The embeddings of `ids`, with word dropout and dropout."""
        rows = self.embed(self.embedding if table is None else table, ids, examples, self.config.word_dropout)
        return self.drop(self.config.embedding().scale * rows, examples)

    def features(self, hidden: Array, *others: Array, examples: Array | None = None) -> Array:
        joined = jnp.concatenate([self.drop(hidden, examples), *others], axis=-1)
        return self.drop(self.output()(joined), examples) if self.output else joined

    def projection(self) -> Linear:
        """From features to the logits of all words."""
        words = self.words() if self.words else Linear(self.embedding.T, None, self.dtype)
        return words if self.word_bias is None else words.replace(bias=self.word_bias)

    def word_logits(self, features: Float[Array, "B K D"]) -> Float[Array, "B K V"]:
        """For `step`. With `fast`, the logits are only those of a shortlist."""
        parts = self.step_projection or [self.projection()]
        return jnp.concatenate([part(features) for part in parts], axis=-1)
