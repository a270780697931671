"""The pointer-generator network with coverage (See, Liu and Manning 2017), with the paper's numbering."""

from typing import ClassVar, NamedTuple, Self

import flax.linen as nn
import jax
import jax.numpy as jnp
from jaxtyping import Array, Float, Int
from pydantic import NonNegativeFloat, NonNegativeInt, PositiveInt

from summjax.data.batches import Batch
from summjax.kernels.additive_attention import Memory, additive_attention
from summjax.kernels.linear import Linear
from summjax.kernels.lstm import LSTMState, bidirectional_lstm, gates_shape, stacked_lstm_step
from summjax.models.config import AttentionConfig, Initializers
from summjax.models.generator import Copy, Decoded, previous_tokens
from summjax.models.interface import Prediction
from summjax.models.linear import Dense, scan_steps
from summjax.models.seq2seq import Seq2Seq
from summjax.text.vocabulary import PAD


class PointerGeneratorConfig(AttentionConfig):
    """The defaults are the paper's."""

    name: str = "pointer_generator"
    embedding_size: PositiveInt = 128
    encoder_size: PositiveInt = 256
    decoder_size: PositiveInt = 256
    output_size: PositiveInt | None = 256
    copying: bool = True
    coverage: bool = False
    coverage_from: NonNegativeInt = 0
    coverage_weight: NonNegativeFloat = 1.0

    adjustable: ClassVar = AttentionConfig.adjustable | {"coverage", "coverage_from", "coverage_weight"}

    def at_step(self, step: int) -> Self:
        return self.model_copy(update={"coverage": self.coverage and step >= self.coverage_from})

    def papers_initializers(self) -> Initializers:
        return Initializers.near_zero(recurrent_limit=0.02)


class State(NamedTuple):
    layers: tuple[LSTMState, ...]  # s_t is the last.
    context: Float[Array, "B K D"]  # h*_t
    coverage: Float[Array, "B K S"] | None  # c^t


class Step(NamedTuple):
    inputs: Array  # x_t
    lstm: LSTMState
    context: Array
    log_attention: Array
    earlier_coverage: Array | None


class AttentionDecoder(NamedTuple):
    """An LSTM with attention and input feeding: the paper's baseline, which others share."""

    feed: Linear | None
    layers: tuple[Linear, ...]
    query: Linear  # W_s and b_attn
    score: Float[Array, " A"]  # v
    coverage: Float[Array, " A"] | None  # w_c

    @classmethod
    def of(
        cls,
        model: Seq2Seq,
        config: AttentionConfig,
        encoded: int,
        size: int,
        layers: int = 1,
        coverage: bool = False,
    ) -> Self:
        """Its parameters become those of `model`."""
        init, joined, width = config.initializers(), config.embedding_size + encoded, config.attention_size
        shapes = {"decoder": gates_shape(config.feed_size or joined, size)}
        shapes |= {f"upper_decoder_{number}": gates_shape(size, size) for number in range(layers - 1)}
        feed = config.feed_size and Dense((joined, config.feed_size), model.dtype, init.other, name="feed")()
        return cls(
            feed or None,
            tuple(Dense(shape, model.dtype, init.recurrent, name=name)() for name, shape in shapes.items()),
            Dense((2 * size, width), model.dtype, init.other, name="query")(),
            model.param("score", init.other, (width, 1))[:, 0],
            # From zero, so that turning coverage on leaves a trained model's predictions as they were.
            model.param("coverage", nn.initializers.zeros, (width,)) if coverage else None,
        )

    def start(self, keys: Linear, encoded: Array, real: Array, *layers: LSTMState) -> tuple[Memory, State]:
        coverage = None if self.coverage is None else jnp.zeros(real.shape)
        state = State(layers, jnp.zeros_like(encoded[:, 0]), coverage)
        one_beam = jax.tree.map(lambda leaf: leaf[:, None], state)
        return Memory.of(keys(encoded), encoded, real, keys.dtype), one_beam

    def step(self, memory: Memory, state: State, embedded: Array, *dropout: Array) -> tuple[State, Step]:
        inputs = jnp.concatenate([embedded, state.context], axis=-1)
        inputs = self.feed(inputs) if self.feed else inputs
        layers = stacked_lstm_step(self.layers, state.layers, inputs, dropout)
        # (11): e_i = v . tanh(W_h h_i + W_s s_t + w_c c_i + b_attn). (2): a = softmax(e). (3): h* = a . h
        query = self.query(*layers[-1])
        log_attention, context = additive_attention(memory, query, self.score, state.coverage, self.coverage)
        coverage = None if state.coverage is None else state.coverage + jnp.exp(log_attention)  # (10)
        step = Step(inputs, layers[-1], context, log_attention, state.coverage)
        return State(layers, context, coverage), step

    def unroll(self, memory: Memory, state: State, *inputs: Float[Array, "B T _"]) -> Step:
        def step(weights: tuple[Self, Memory], state: State, current: list[Array]) -> tuple[State, Step]:
            return weights[0].step(weights[1], state, *current)

        _, steps = scan_steps(step, (self, memory), state, [each[:, :, None] for each in inputs], axis=1)
        return jax.tree.map(lambda one_beam: one_beam[:, :, 0], steps)


class PointerGenerator(Seq2Seq):
    config: PointerGeneratorConfig

    def setup(self) -> None:
        config, init, dtype = self.config, self.config.initializers(), self.dtype
        encoded, decoded = 2 * config.encoder_size, config.decoder_size
        self.add_embedding()
        shape = gates_shape(config.embedding_size, config.encoder_size, bidirectional=True)
        self.encoder = Dense(shape, dtype, init.recurrent)
        self.reduce_cell = Dense((encoded, decoded), dtype, init.projection, init.projection_bias)
        self.reduce_hidden = Dense((encoded, decoded), dtype, init.projection, init.projection_bias)
        self.keys = Dense((encoded, config.attention_size), dtype, init.other, None)  # W_h
        self.decoder = AttentionDecoder.of(self, config, encoded, decoded, coverage=config.coverage)
        fed = config.feed_size or config.embedding_size + encoded
        self.gate = Dense((encoded + 2 * decoded + fed, 1), dtype, init.other)
        self.add_output(decoded + encoded)  # V and V' of (4)

    def encode(self, source: Int[Array, "B S"], examples: Array | None = None) -> tuple[Memory, State]:
        encoded, final = bidirectional_lstm(self.encoder(), self.read(source, examples), source != PAD)
        lstm = LSTMState(nn.relu(self.reduce_cell()(final.cell)), nn.relu(self.reduce_hidden()(final.hidden)))
        return self.decoder.start(self.keys(), self.drop(encoded, examples), source != PAD, lstm)

    def step(self, memory: Memory, state: State, tokens: Int[Array, "B K"]) -> tuple[Prediction, State]:
        state, step = self.decoder.step(memory, state, self.read(tokens))
        logits = self.word_logits(self.features(step.lstm.hidden, step.context))  # (4)
        if not self.config.copying:
            return Prediction.without_copying(logits, jnp.exp(step.log_attention)), state  # (5)
        return Prediction.with_copying(logits, self.p_gen_logit(step), step.log_attention), state  # (9)

    def teacher_force(self, batch: Batch, examples: Array | None) -> Decoded:
        memory, state = self.encode(batch.source, examples)
        steps = self.decoder.unroll(memory, state, self.read(previous_tokens(batch.target), examples))
        features = self.features(steps.lstm.hidden, steps.context, examples=examples)  # (4)
        copy = Copy(self.p_gen_logit(steps), steps.log_attention) if self.config.copying else None  # (9)
        if steps.earlier_coverage is None:
            return Decoded(features, copy)
        overlap = jnp.minimum(jnp.exp(steps.log_attention), steps.earlier_coverage).sum(-1)  # (12)
        return Decoded(features, copy, (("coverage_loss", self.config.coverage_weight, overlap),))  # (13)

    def p_gen_logit(self, step: Step) -> Float[Array, "B T"]:
        return self.gate()(step.context, *step.lstm, step.inputs)[..., 0]  # (8)
