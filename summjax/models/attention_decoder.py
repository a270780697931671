"""An LSTM decoder with additive attention and input feeding. Equation numbers are See et al.'s."""

from typing import NamedTuple

import flax.linen as nn
import jax
import jax.numpy as jnp
from jaxtyping import Array, Bool, Float, Int

from summjax.data.batches import Batch
from summjax.models.attention import AdditiveAttention, Keys, Memory
from summjax.models.generator import previous_tokens
from summjax.models.interface import Prediction, Totals
from summjax.models.linear import Linear, scan_steps
from summjax.models.lstm import LSTMState, stacked_lstm_step
from summjax.models.seq2seq import Seq2Seq


class DecoderState(NamedTuple):
    layers: tuple[LSTMState, ...]
    context: Float[Array, "B K D"]
    coverage: Float[Array, "B K S"] | None


class Step(NamedTuple):
    top: LSTMState
    context: Array
    earlier_coverage: Array | None
    inputs: Array
    log_attention: Array


class Decoder(NamedTuple):
    """The recurrent part. All that can wait for the end of the time loop is left out."""

    feed: Linear | None
    layers: tuple[Linear, ...]
    attention: AdditiveAttention
    memory: Memory

    def advance(
        self, state: DecoderState, current: tuple[Array, list[Array] | None]
    ) -> tuple[DecoderState, Step]:
        embedded, dropout_factors = current
        inputs = jnp.concatenate([embedded, state.context], axis=-1)
        inputs = inputs if self.feed is None else self.feed(inputs)
        layers = stacked_lstm_step(self.layers, state.layers, inputs, dropout_factors)
        log_attention, context = self.attention(self.memory, layers[-1], state.coverage)  # (1) to (3), (11)
        coverage = None if state.coverage is None else state.coverage + jnp.exp(log_attention)  # (10)
        step = Step(layers[-1], context, state.coverage, inputs, log_attention)
        return DecoderState(layers, context, coverage), step


class AttentionModel(Seq2Seq):
    """A subclass adds an encoder, whose `encode(source, examples)` ends with `start`."""

    def add_decoder(self, encoded: int, size: int, layers: int = 1, coverage: bool = False) -> None:
        config = self.config
        joined = config.embedding_size + encoded
        self.feed = self.dense(joined, config.feed_size) if config.feed_size else None
        self.decoder = self.lstm_gates(config.feed_size or joined, size)
        self.upper_decoder = [self.lstm_gates(size, size) for _ in range(layers - 1)]
        self.keys = self.dense(encoded, config.attention_size, bias_init=None)
        self.query = self.dense(2 * size, config.attention_size)
        self.score = self.param("score", config.initializers().other, (config.attention_size, 1))
        # From zero, so that turning coverage on leaves a trained model's predictions as they were.
        self.coverage = (
            self.param("coverage", nn.initializers.zeros, (config.attention_size,)) if coverage else None
        )
        self.add_output(size + encoded)

    def encode(self, source: Int[Array, "B S"], examples: Array | None = None) -> tuple[Memory, DecoderState]:
        raise NotImplementedError

    def start(
        self, encoded: Float[Array, "B S D"], real: Bool[Array, "B S"], layers: tuple[LSTMState, ...]
    ) -> tuple[Memory, DecoderState]:
        memory = Memory(Keys.of(self.keys()(encoded)), Linear(encoded, dtype=self.dtype), real)
        coverage = None if self.coverage is None else jnp.zeros(real.shape)
        state = DecoderState(layers, jnp.zeros_like(encoded[:, 0]), coverage)
        return memory, jax.tree.map(lambda leaf: leaf[:, None], state)

    def step(
        self, memory: Memory, state: DecoderState, tokens: Int[Array, "B K"]
    ) -> tuple[Prediction, DecoderState]:
        state, step = self._decoder(memory).advance(state, (self.read(tokens), None))
        return self.predict(step), state

    def predict(self, step: Step) -> Prediction:
        logits = self.word_logits(self.features(step.top.hidden, step.context))  # (4)
        return Prediction.without_copying(logits, jnp.exp(step.log_attention))

    def __call__(
        self, batch: Batch, *, train: bool = False, label_smoothing: float = 0.0
    ) -> tuple[Float[Array, ""], Totals]:
        _, features = self.teacher_forced(batch, train)
        return self.word_loss(self.projection(), features, batch, train, label_smoothing)

    def teacher_forced(self, batch: Batch, train: bool) -> tuple[Step, Float[Array, "B T D"]]:
        """Every step, in leaves that start with [B, T], and its features."""
        examples = batch.example if train else None
        memory, state = self.encode(batch.source, examples)
        embedded, factors = self.read(previous_tokens(batch.target), examples), None
        if train and self.config.dropout:
            ones = jnp.ones((*batch.target.shape, state.layers[0].hidden.shape[-1]))
            factors = [self.drop(ones, examples) for _ in self.upper_decoder]
        by_time = jax.tree.map(lambda leaf: leaf.swapaxes(0, 1)[:, :, None], (embedded, factors))
        _, steps = scan_steps(Decoder.advance, self._decoder(memory), state, by_time)
        steps = jax.tree.map(lambda leaf: leaf[:, :, 0].swapaxes(0, 1), steps)
        return steps, self.features(steps.top.hidden, steps.context, examples=examples)

    def _decoder(self, memory: Memory) -> Decoder:
        layers = tuple(layer() for layer in (self.decoder, *self.upper_decoder))
        attention = AdditiveAttention(self.query(), self.score[:, 0], self.coverage)
        return Decoder(self.feed() if self.feed else None, layers, attention, memory)
