"""textsum (Pan and Liu 2016): stacked bidirectional LSTMs, and one LSTM that attends to them."""

import jax
import jax.numpy as jnp
from jaxtyping import Array, Int
from pydantic import PositiveInt

from summjax.data.batches import Batch
from summjax.kernels.additive_attention import Memory
from summjax.kernels.lstm import bidirectional_lstm, gates_shape
from summjax.models.config import AttentionConfig, Initializers, LayerCount
from summjax.models.generator import Decoded, previous_tokens
from summjax.models.interface import Prediction
from summjax.models.linear import Dense
from summjax.models.papers.pointer_generator import AttentionDecoder, State
from summjax.models.seq2seq import Seq2Seq
from summjax.text.vocabulary import PAD


class TextsumConfig(AttentionConfig):
    name: str = "textsum"
    embedding_size: PositiveInt = 128
    layers: LayerCount = 4
    hidden_size: PositiveInt = 256
    output_size: PositiveInt | None = 256

    def papers_initializers(self) -> Initializers:
        return Initializers.near_zero(recurrent_limit=0.1)


class Textsum(Seq2Seq):
    config: TextsumConfig

    def setup(self) -> None:
        config, init, size = self.config, self.config.initializers(), self.config.hidden_size
        self.add_embedding()
        widths = [config.embedding_size] + [2 * size] * (config.layers - 1)
        self.encoder = [Dense(gates_shape(width, size, True), self.dtype, init.recurrent) for width in widths]
        self.keys = Dense((2 * size, config.attention_size), self.dtype, init.other, None)
        self.decoder = AttentionDecoder.of(self, config, 2 * size, size)
        self.add_output(3 * size)

    def encode(self, source: Int[Array, "B S"], examples: Array | None = None) -> tuple[Memory, State]:
        real, outputs = source != PAD, self.read(source, examples)
        for layer in self.encoder:
            outputs, final = bidirectional_lstm(layer(), outputs, real)
            outputs = self.drop(outputs, examples)
        forward = jax.tree.map(lambda both: both[:, : self.config.hidden_size], final)
        return self.decoder.start(self.keys(), outputs, real, forward)

    def step(self, memory: Memory, state: State, tokens: Int[Array, "B K"]) -> tuple[Prediction, State]:
        state, step = self.decoder.step(memory, state, self.read(tokens))
        logits = self.word_logits(self.features(step.lstm.hidden, step.context))
        return Prediction.without_copying(logits, jnp.exp(step.log_attention)), state

    def teacher_force(self, batch: Batch, examples: Array | None) -> Decoded:
        memory, state = self.encode(batch.source, examples)
        steps = self.decoder.unroll(memory, state, self.read(previous_tokens(batch.target), examples))
        return Decoded(self.features(steps.lstm.hidden, steps.context, examples=examples))
