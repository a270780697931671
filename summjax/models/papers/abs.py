"""Attention-based summarization (Rush, Chopra and Weston 2015): a feed-forward language model over the last
few words, conditioned on the source by one of three encoders. Tables and matrices have the paper's letters.
"""

import functools
from collections.abc import Callable
from typing import Literal, NamedTuple

import flax.linen as nn
import jax
import jax.numpy as jnp
from jax.nn.initializers import Initializer
from jaxtyping import Array, Bool, Float, Int, PyTree
from pydantic import NonNegativeInt, PositiveInt

from summjax.data.batches import Batch
from summjax.kernels.matmuls import matmul
from summjax.kernels.softmax import MASKED, masked_log_softmax
from summjax.models.config import Embedding, GeneratorConfig
from summjax.models.generator import Decoded, previous_tokens
from summjax.models.interface import Prediction
from summjax.models.linear import Dense
from summjax.models.seq2seq import Seq2Seq
from summjax.text.vocabulary import PAD, START

_TABLES = ("embedding", "source_embedding", "query_embedding")
_CENTRE_GAIN = 0.4  # Keeps the largest of a sentence's entries from saturating tanh.


class AbsConfig(GeneratorConfig):
    """The defaults are the paper's."""

    name: str = "abs"
    encoder: Literal["none", "bow", "conv", "attention"] = "attention"
    embedding_size: PositiveInt = 200  # D
    hidden_size: PositiveInt = 400  # H
    context: PositiveInt = 5  # C
    layers: PositiveInt = 3  # L
    half_window: NonNegativeInt = 2  # Q
    rescale_embeddings: bool = True

    def embedding(self) -> Embedding:
        return Embedding.normal(self.embedding_size, scaled=self.tie_embeddings)


class SourceEncoding(NamedTuple):
    rows: Float[Array, "B N H"]
    """For attention, the source's embeddings. Otherwise one row: the encoding itself."""
    real: Bool[Array, "B S"]


class Abs(Seq2Seq):
    config: AbsConfig

    def setup(self) -> None:
        config, dense = self.config, functools.partial(Dense, dtype=self.dtype)
        embedded, hidden, tied = config.embedding_size, config.hidden_size, config.tie_embeddings
        glorot = nn.initializers.glorot_uniform()
        encoded = 0 if config.encoder == "none" else embedded if tied else hidden

        def table(name: str, width: int) -> Array:
            return self.param(name, nn.initializers.normal(width**-0.5), (self.vocabulary_size, width))

        self.add_embedding()  # E
        self.hidden = dense((config.context * embedded, hidden))  # U
        if encoded:
            self.source_embedding = self.embedding if tied else table("source_embedding", encoded)  # F
        if config.encoder == "conv":
            shape = ((2 * config.half_window + 1) * encoded, encoded)
            # Max-pooling over random filters loses the words that a tied projection could give back.
            centre = _passing_on(config.half_window * encoded, _CENTRE_GAIN, nn.initializers.zeros)
            start = centre if tied else glorot
            self.convolutions = [dense(shape, kernel_init=start) for _ in range(config.layers)]
        if config.encoder == "attention":
            self.query_embedding = self.embedding if tied else table("query_embedding", embedded)  # G
            self.query = dense((config.context * embedded, encoded), bias_init=None)  # P
        start = _passing_on(hidden, 1.0, glorot)
        self.output = dense((hidden + encoded, embedded), kernel_init=start, bias_init=None) if tied else None
        self.add_projection(hidden + encoded, glorot, nn.initializers.zeros)  # [W_h; W_e]

    def encode(
        self, source: Int[Array, "B S"], examples: Array | None = None
    ) -> tuple[SourceEncoding, Array]:
        """The state is the words before the last that the next prediction reads."""
        real, state = source != PAD, jnp.full((len(source), 1, self.config.context - 1), START, jnp.int32)
        if self.config.encoder == "none":
            return SourceEncoding(jnp.zeros((len(source), 1, 0)), real), state
        words = jnp.where(real[..., None], self.read(source, examples, self.source_embedding), 0)
        if self.config.encoder == "attention":
            return SourceEncoding(words, real), state
        if self.config.encoder == "bow":
            encoding = words.sum(1) / jnp.maximum(real.sum(1, keepdims=True), 1)
        else:
            encoding = self._convolve(words, real)
        return SourceEncoding(encoding[:, None], real), state

    def step(
        self, memory: SourceEncoding, state: Array, tokens: Int[Array, "B K"]
    ) -> tuple[Prediction, Array]:
        context = jnp.concatenate([state, tokens[..., None]], axis=-1)
        features, attention = self._features(memory, lambda table: self.read(context, table=table))
        return Prediction.without_copying(self.word_logits(features), attention), context[..., 1:]

    def teacher_force(self, batch: Batch, examples: Array | None) -> Decoded:
        memory, start = self.encode(batch.source, examples)
        ids = jnp.concatenate([start[:, 0], previous_tokens(batch.target)], axis=1)

        def contexts(table: Array) -> Array:
            return _windows(self.read(ids, examples, table), self.config.context)

        return Decoded(self._features(memory, contexts, examples)[0])

    @nn.nowrap
    def after_epoch(self, params: PyTree) -> PyTree:
        """Embeddings longer than 1 shrink to that length."""
        tables = [name for name in _TABLES if name in params and self.config.rescale_embeddings]
        lengths = {name: jnp.linalg.norm(params[name], axis=1, keepdims=True) for name in tables}
        return params | {name: params[name] / jnp.maximum(lengths[name], 1) for name in tables}

    def _features(
        self, memory: SourceEncoding, look_up: Callable[[Array], Array], examples: Array | None = None
    ) -> tuple[Float[Array, "B K D"], Float[Array, "B K S"]]:
        """What the projection reads, and the attention. `look_up` gives the contexts' rows of a table."""
        context, tied = jax.lax.collapse(look_up(self.embedding), 2), self.config.tie_embeddings
        hidden = self.drop(jnp.tanh(self.hidden()(context)), examples)
        real = jnp.broadcast_to(memory.real[:, None], (*hidden.shape[:2], memory.real.shape[1]))
        if self.config.encoder == "attention":
            query = self.query()(context if tied else jax.lax.collapse(look_up(self.query_embedding), 2))
            # In float32, as these matmuls are small.
            scores = matmul(query, memory.rows.mT, jnp.float32) / self.config.embedding().scale
            attention = jnp.exp(masked_log_softmax(scores, real))
            encoding = matmul(self._smooth(attention), memory.rows, jnp.float32)
        else:
            attention = real / jnp.maximum(real.sum(-1, keepdims=True), 1)
            encoding = jnp.repeat(memory.rows, hidden.shape[1], axis=1)
        features = jnp.concatenate([hidden, encoding], axis=-1)
        return self.output()(features) if self.output else features, attention

    def _smooth(self, attention: Float[Array, "B K S"]) -> Float[Array, "B K S"]:
        """Spreading the weights over each window equals smoothing the embeddings, and is less work."""
        half, width = self.config.half_window, attention.shape[-1]
        padded = jnp.pad(attention, ((0, 0), (0, 0), (half, half)))
        shifted = (padded[..., start : start + width] for start in range(2 * half + 1))
        return functools.reduce(jnp.add, shifted) / max(half, 1)

    def _convolve(self, words: Float[Array, "B S H"], real: Bool[Array, "B S"]) -> Float[Array, "B H"]:
        half = self.config.half_window
        for convolution in self.convolutions:
            windows = _windows(jnp.pad(words, ((0, 0), (half, half), (0, 0))), 2 * half + 1)
            filtered = jnp.where(real[..., None], convolution()(jax.lax.collapse(windows, 2)), MASKED)
            filtered = jnp.pad(filtered, ((0, 0), (0, real.shape[1] % 2), (0, 0)), constant_values=MASKED)
            real = real[:, ::2]
            pairs = filtered.reshape(*real.shape, 2, -1)
            words = jnp.where(real[..., None], jnp.tanh(jnp.maximum(pairs[:, :, 0], pairs[:, :, 1])), 0)
        return jnp.where(real[..., None], words, -1).max(1)


def _windows(rows: Float[Array, "B N D"], size: int) -> Float[Array, "B M size D"]:
    count = rows.shape[1] - size + 1
    return jnp.stack([rows[:, start : start + count] for start in range(size)], axis=2)


def _passing_on(first: int, gain: float, rest: Initializer) -> Callable[[Array, tuple[int, int]], Array]:
    """A kernel whose outputs start as `gain` times the inputs from `first` on, plus `rest` of the others."""

    def initialize(key: Array, shape: tuple[int, int]) -> Array:
        identity = jnp.eye(*shape, k=-first)
        return jnp.where(identity.any(1, keepdims=True), gain * identity, rest(key, shape))

    return initialize
