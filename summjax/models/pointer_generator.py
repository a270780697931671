"""The pointer-generator network with coverage (See, Liu and Manning 2017), with the paper's numbering."""

import functools
from typing import ClassVar, Literal, NamedTuple, Self

import flax.linen as nn
import jax
import jax.numpy as jnp
from jaxtyping import Array, Float, Int
from pydantic import NonNegativeFloat, NonNegativeInt, PositiveInt, model_validator

from summjax.data.batches import Batch
from summjax.models.attention import MASKED, AdditiveAttention, Keys, Memory
from summjax.models.generator import Generator, GeneratorConfig, previous_tokens, token_weights
from summjax.models.interface import Prediction, Totals
from summjax.models.linear import Dense, Linear, scan_steps
from summjax.models.lstm import LSTMState, bidirectional_lstm, lstm_step
from summjax.models.softmax import WordScores
from summjax.text.vocabulary import PAD


class PointerGeneratorConfig(GeneratorConfig):
    """The defaults are the paper's."""

    name: str = "pointer_generator"
    embedding_size: PositiveInt = 128
    encoder_size: PositiveInt = 256
    decoder_size: PositiveInt = 256
    attention_size: PositiveInt = 512
    output_size: PositiveInt = 256
    feed_size: PositiveInt | None = 128
    tie_embeddings: bool = False
    initialization: Literal["paper", "scaled"] = "paper"
    copying: bool = True
    coverage: bool = False
    coverage_from: NonNegativeInt = 0
    coverage_weight: NonNegativeFloat = 1.0

    adjustable: ClassVar = GeneratorConfig.adjustable | {"coverage", "coverage_from", "coverage_weight"}

    @model_validator(mode="after")
    def _check_tying(self) -> Self:
        if self.tie_embeddings and self.output_size != self.embedding_size:
            raise ValueError(f"tie_embeddings needs output_size {self.embedding_size}, the embedding_size")
        return self

    def at_step(self, step: int) -> Self:
        return self.model_copy(update={"coverage": self.coverage and step >= self.coverage_from})


class DecoderState(NamedTuple):
    lstm: LSTMState
    context: Float[Array, "B K D"]
    coverage: Float[Array, "B K S"] | None


class _Decoder(NamedTuple):
    """The recurrent part. All that can wait for the end of the time loop is left out."""

    feed: Linear | None
    gates: Linear
    attention: AdditiveAttention
    memory: Memory

    def advance(
        self, state: DecoderState, embedded: Array
    ) -> tuple[DecoderState, tuple[DecoderState, Array, Array]]:
        inputs = jnp.concatenate([embedded, state.context], axis=-1)
        inputs = inputs if self.feed is None else self.feed(inputs)
        lstm = lstm_step(self.gates, state.lstm, inputs)
        log_attention, context = self.attention(self.memory, lstm, state.coverage)  # (1) to (3), (11)
        coverage = None if state.coverage is None else state.coverage + jnp.exp(log_attention)  # (10)
        return DecoderState(lstm, context, coverage), (
            DecoderState(lstm, context, state.coverage),
            inputs,
            log_attention,
        )


class _Mixture(NamedTuple):
    log_generate: Float[Array, "B T"]
    copied: Float[Array, "B T"]

    def __call__(self, scores: WordScores) -> Array:
        return jnp.logaddexp(self.log_generate + scores.gold - scores.normalizer, self.copied)  # (9), (6)


class PointerGenerator(Generator):
    config: PointerGeneratorConfig

    def setup(self) -> None:
        config, init = self.config, nn.initializers
        embedding, encoded, decoded = config.embedding_size, 2 * config.encoder_size, config.decoder_size
        fed = config.feed_size or embedding + encoded
        if config.initialization == "paper":
            words = small = small_bias = init.truncated_normal(1e-4)
            recurrent = lambda key, shape: jax.random.uniform(key, shape, minval=-0.02, maxval=0.02)  # noqa: E731
        else:
            words, small, small_bias = init.normal(embedding**-0.5), init.glorot_uniform(), init.zeros
            recurrent = init.variance_scaling(1.0, "fan_in", "uniform")
        dense = functools.partial(Dense, dtype=self.dtype)

        self.embedding = self.param("embedding", words, (self.vocabulary_size, embedding))
        self.encoder = dense(
            (2, embedding + config.encoder_size, 4 * config.encoder_size), kernel_init=recurrent
        )
        self.reduce_cell = dense((encoded, decoded), kernel_init=small, bias_init=small_bias)
        self.reduce_hidden = dense((encoded, decoded), kernel_init=small, bias_init=small_bias)
        self.feed = dense((embedding + encoded, fed)) if config.feed_size else None
        self.decoder = dense((fed + decoded, 4 * decoded), kernel_init=recurrent)
        self.keys = dense((encoded, config.attention_size), bias_init=None)
        self.query = dense((2 * decoded, config.attention_size))
        self.score = self.param("score", init.glorot_uniform(), (config.attention_size, 1))
        # From zero, so that turning coverage on leaves a trained model's predictions as they were.
        self.coverage = (
            self.param("coverage", init.zeros, (config.attention_size,)) if config.coverage else None
        )
        self.output = dense((decoded + encoded, config.output_size))
        self.gate = dense((encoded + 2 * decoded + fed, 1)) if config.copying else None
        if config.tie_embeddings:
            self.word_bias = self.param("word_bias", small_bias, (self.vocabulary_size,))
        else:
            self.words = dense(
                (config.output_size, self.vocabulary_size), kernel_init=small, bias_init=small_bias
            )

    def encode(self, source: Int[Array, "B S"], examples: Array | None = None) -> tuple[Memory, DecoderState]:
        real = source != PAD
        outputs, final = bidirectional_lstm(self.encoder(), self._embed(source, examples), real)
        outputs = self.drop(outputs, examples)
        memory = Memory(Keys.of(self.keys()(outputs)), Linear(outputs, dtype=self.dtype), real)
        lstm = LSTMState(nn.relu(self.reduce_cell()(final.cell)), nn.relu(self.reduce_hidden()(final.hidden)))
        coverage = jnp.zeros(source.shape) if self.config.coverage else None
        state = DecoderState(lstm, jnp.zeros_like(final.hidden), coverage)
        return memory, jax.tree.map(lambda leaf: leaf[:, None], state)

    def step(
        self, memory: Memory, state: DecoderState, tokens: Int[Array, "B K"]
    ) -> tuple[Prediction, DecoderState]:
        state, (_, inputs, log_attention) = self._decoder(memory).advance(state, self._embed(tokens))
        logits = self._projection()(self.output()(state.lstm.hidden, state.context))  # (4)
        log_generate, log_copy = self._log_gates(state, inputs)
        copy = jnp.exp(log_copy[..., None] + log_attention)
        return Prediction(
            logits, log_generate - jax.nn.logsumexp(logits, -1), copy, jnp.exp(log_attention)
        ), state

    def __call__(
        self, batch: Batch, *, train: bool = False, label_smoothing: float = 0.0
    ) -> tuple[Float[Array, ""], Totals]:
        source, target = batch.source, batch.target
        examples = batch.example if train else None
        memory, state = self.encode(source, examples)
        embedded = self._embed(previous_tokens(target), examples).swapaxes(0, 1)[:, :, None]
        _, steps = scan_steps(_Decoder.advance, self._decoder(memory), state, embedded)
        states, inputs, log_attention = jax.tree.map(lambda leaf: leaf[:, :, 0].swapaxes(0, 1), steps)

        matches = (target[:, :, None] == source[:, None]) & (target != PAD)[:, :, None]
        log_generate, log_copy = self._log_gates(states, inputs)
        copied = log_copy + jax.nn.logsumexp(jnp.where(matches, log_attention, MASKED), axis=-1)
        # An unknown word that the source has can only be copied. Any other is generated as UNKNOWN.
        only_copied = (target >= self.vocabulary_size) & matches.any(-1) & self.config.copying
        features = self.drop(self.output()(self.drop(states.lstm.hidden, examples), states.context), examples)

        mixture = _Mixture(jnp.where(only_copied, MASKED, log_generate), copied)
        objective, totals = self.word_loss(
            self._projection(), features, batch, train, label_smoothing, mixture
        )
        weights = token_weights(target)
        means = totals.per_example | {"p_gen": jnp.sum(weights * jnp.exp(log_generate))}
        if states.coverage is not None:
            overlap = jnp.minimum(jnp.exp(log_attention), states.coverage).sum(-1)  # (12)
            means["coverage_loss"] = jnp.sum(weights * overlap)
            objective += self.config.coverage_weight * means["coverage_loss"]  # (13)
        return objective, totals._replace(per_example=means)

    def _decoder(self, memory: Memory) -> _Decoder:
        attention = AdditiveAttention(self.query(), self.score[:, 0], self.coverage)
        return _Decoder(self.feed() if self.feed else None, self.decoder(), attention, memory)

    def _projection(self) -> Linear:
        return (
            Linear(self.embedding.T, self.word_bias, self.dtype)
            if self.config.tie_embeddings
            else self.words()
        )

    def _log_gates(self, state: DecoderState, inputs: Array) -> tuple[Array, Array]:
        """log p_gen and log (1 - p_gen) of (8), from the logit, where neither can round to zero."""
        if self.gate is None:
            return jnp.zeros(inputs.shape[:-1]), jnp.full(inputs.shape[:-1], MASKED)
        logit = self.gate()(state.context, *state.lstm, inputs)[..., 0]
        return nn.log_sigmoid(logit), nn.log_sigmoid(-logit)

    def _embed(self, ids: Array, examples: Array | None = None) -> Array:
        scale = self.config.embedding_size**0.5 if self.config.initialization == "scaled" else 1.0
        return self.embed(self.embedding, ids, examples, scale)
