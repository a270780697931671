"""textsum (Pan and Liu 2016): stacked bidirectional LSTMs, and one LSTM that attends to them."""

import flax.linen as nn
import jax
from jaxtyping import Array, Int
from pydantic import PositiveInt

from summjax.models.attention import Memory
from summjax.models.attention_decoder import AttentionModel, DecoderState
from summjax.models.lstm import bidirectional_lstm
from summjax.models.seq2seq import Initializers, LayerCount, Seq2SeqConfig, uniform
from summjax.text.vocabulary import PAD


class TextsumConfig(Seq2SeqConfig):
    name: str = "textsum"
    embedding_size: PositiveInt = 128
    layers: LayerCount = 4
    hidden_size: PositiveInt = 256
    attention_size: PositiveInt = 512
    output_size: PositiveInt | None = 256
    feed_size: PositiveInt | None = 128

    def _papers_initializers(self) -> Initializers:
        tiny = nn.initializers.truncated_normal(1e-4)
        return Initializers(tiny, uniform(0.1), tiny, tiny)


class Textsum(AttentionModel):
    config: TextsumConfig

    def setup(self) -> None:
        config, size = self.config, self.config.hidden_size
        self.add_embedding()
        self.encoder = self.lstm_stack(size, config.layers, bidirectional=True)
        self.add_decoder(2 * size, size)

    def encode(self, source: Int[Array, "B S"], examples: Array | None = None) -> tuple[Memory, DecoderState]:
        real, outputs = source != PAD, self.read(source, examples)
        for layer in self.encoder:
            outputs, final = bidirectional_lstm(layer(), outputs, real)
            outputs = self.drop(outputs, examples)
        forward = jax.tree.map(lambda both: both[:, : self.config.hidden_size], final)
        return self.start(outputs, real, (forward,))
