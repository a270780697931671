"""A stacked LSTM with attention that reads its source backwards, after TensorFlow's translation recipe."""

import functools

from jaxtyping import Array, Int
from pydantic import PositiveInt

from summjax.models.attention import Memory
from summjax.models.attention_decoder import AttentionModel, DecoderState
from summjax.models.lstm import stacked_lstm
from summjax.models.seq2seq import LayerCount, Seq2SeqConfig
from summjax.text.vocabulary import PAD


class BucketedLSTMConfig(Seq2SeqConfig):
    name: str = "bucketed_lstm"
    embedding_size: PositiveInt = 512
    layers: LayerCount = 3
    hidden_size: PositiveInt = 512
    attention_size: PositiveInt = 512
    output_size: PositiveInt | None = 512
    feed_size: PositiveInt | None = 512


class BucketedLSTM(AttentionModel):
    config: BucketedLSTMConfig

    def setup(self) -> None:
        config, size = self.config, self.config.hidden_size
        self.add_embedding()
        self.encoder = self.lstm_stack(size, config.layers)
        self.add_decoder(size, size, config.layers)

    def encode(self, source: Int[Array, "B S"], examples: Array | None = None) -> tuple[Memory, DecoderState]:
        backwards, drop = source[:, ::-1], functools.partial(self.drop, examples=examples)
        layers = [layer() for layer in self.encoder]
        outputs, finals = stacked_lstm(layers, self.read(backwards, examples), backwards != PAD, drop)
        return self.start(drop(outputs[:, ::-1]), source != PAD, finals)
