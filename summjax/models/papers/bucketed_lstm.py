"""A stacked LSTM with attention that reads its source backwards, after TensorFlow's translation recipe."""

import functools

import jax.numpy as jnp
from jaxtyping import Array, Int
from pydantic import PositiveInt

from summjax.data.batches import Batch
from summjax.kernels.additive_attention import Memory
from summjax.kernels.lstm import gates_shape, stacked_lstm
from summjax.models.config import AttentionConfig, LayerCount
from summjax.models.generator import Decoded, previous_tokens
from summjax.models.interface import Prediction
from summjax.models.linear import Dense
from summjax.models.papers.pointer_generator import AttentionDecoder, State
from summjax.models.seq2seq import Seq2Seq
from summjax.text.vocabulary import PAD


class BucketedLSTMConfig(AttentionConfig):
    name: str = "bucketed_lstm"
    embedding_size: PositiveInt = 512
    layers: LayerCount = 3
    hidden_size: PositiveInt = 512
    output_size: PositiveInt | None = 512
    feed_size: PositiveInt | None = 512


class BucketedLSTM(Seq2Seq):
    config: BucketedLSTMConfig

    def setup(self) -> None:
        config, init, size = self.config, self.config.initializers(), self.config.hidden_size
        self.add_embedding()
        widths = [config.embedding_size] + [size] * (config.layers - 1)
        self.encoder = [Dense(gates_shape(width, size), self.dtype, init.recurrent) for width in widths]
        self.keys = Dense((size, config.attention_size), self.dtype, init.other, None)
        self.decoder = AttentionDecoder.of(self, config, size, size, config.layers)
        self.add_output(2 * size)

    def encode(self, source: Int[Array, "B S"], examples: Array | None = None) -> tuple[Memory, State]:
        backwards, drop = source[:, ::-1], functools.partial(self.drop, examples=examples)
        layers = [layer() for layer in self.encoder]
        outputs, finals = stacked_lstm(layers, self.read(backwards, examples), backwards != PAD, drop)
        return self.decoder.start(self.keys(), drop(outputs[:, ::-1]), source != PAD, *finals)

    def step(self, memory: Memory, state: State, tokens: Int[Array, "B K"]) -> tuple[Prediction, State]:
        state, step = self.decoder.step(memory, state, self.read(tokens))
        logits = self.word_logits(self.features(step.lstm.hidden, step.context))
        return Prediction.without_copying(logits, jnp.exp(step.log_attention)), state

    def teacher_force(self, batch: Batch, examples: Array | None) -> Decoded:
        memory, state = self.encode(batch.source, examples)
        inputs = [self.read(previous_tokens(batch.target), examples)]
        if examples is not None and self.config.dropout:  # Between the layers.
            ones = jnp.ones((*batch.target.shape, self.config.hidden_size))
            inputs += [self.drop(ones, examples) for _ in range(self.config.layers - 1)]
        steps = self.decoder.unroll(memory, state, *inputs)
        return Decoded(self.features(steps.lstm.hidden, steps.context, examples=examples))
