"""The Transformer encoder-decoder (Vaswani et al. 2017). Its config can also spell out BART and T5."""

import functools
from typing import ClassVar, NamedTuple

import flax.linen as nn
import jax.numpy as jnp
from jaxtyping import Array, Float, Int
from pydantic import NonNegativeInt, PositiveInt

from summjax.data.batches import Batch
from summjax.kernels.matmuls import matmul
from summjax.kernels.softmax import masked_log_softmax
from summjax.models.config import Embedding, GeneratorConfig
from summjax.models.generator import Copy, Decoded, previous_tokens
from summjax.models.interface import Prediction
from summjax.models.linear import Dense
from summjax.models.seq2seq import Seq2Seq
from summjax.models.stack import Stack
from summjax.models.transformer.blocks import BlockConfig
from summjax.models.transformer.kv_cache import KVCache
from summjax.models.transformer.layers import CrossKeysValues
from summjax.text.vocabulary import PAD, START


class TransformerConfig(GeneratorConfig, BlockConfig):
    name: str = "transformer"
    encoder_layers: PositiveInt = 6
    decoder_layers: PositiveInt = 6
    tie_embeddings: bool = True
    scale_embedding: bool = True
    scale_output: bool = False
    start_token: NonNegativeInt = START
    copying: bool = False

    adjustable: ClassVar = GeneratorConfig.adjustable | {"rematerialize"}

    @property
    def longest_summary(self) -> int | None:
        # Less the start token, and a forced first one.
        return self.max_positions - 2 if self.positions == "learned" else None

    @property
    def output_scale(self) -> float:
        return self.width**-0.5 if self.scale_output else 1.0

    def embedding(self) -> Embedding:
        return Embedding.normal(self.width, self.scale_embedding)._replace(large=True)

    def started(self, tokens: Int[Array, "B K"], positions: Int[Array, "B #K"]) -> Int[Array, "B K"]:
        """With this model's own start token in place of the search's."""
        return jnp.where(positions == 0, self.start_token, tokens)


class EncodedText(NamedTuple):
    cross: CrossKeysValues
    states: Float[Array, "B S D"] | None  # For the copy head.


class Transformer(Seq2Seq):
    config: TransformerConfig

    def setup(self) -> None:
        config, width, init = self.config, self.config.width, nn.initializers
        self.add_embedding()
        self.encoder = Stack(config, config.encoder_layers, self.dtype)
        self.decoder = Stack(config, config.decoder_layers, self.dtype, decoder=True)
        self.add_projection(width, init.glorot_uniform(), init.zeros, bias_apart=True)
        self.pointer = Dense((width, width), self.dtype)
        self.gate = Dense((2 * width, 1), self.dtype)

    def encode(self, source: Int[Array, "B S"]) -> tuple[EncodedText, KVCache]:
        encoded = self.encoder().encode_for_inference(self.read(source), source != PAD)
        cross, cache = self.decoder().start(encoded, source != PAD)
        return EncodedText(cross, encoded if self.config.copying else None), cache

    def step(
        self, memory: EncodedText, state: KVCache, tokens: Int[Array, "B K"]
    ) -> tuple[Prediction, KVCache]:
        embedded = self.read(self.config.started(tokens, state.next_positions()))
        features, attention, state = self.decoder().step(embedded, memory.cross, state)
        logits = self.word_logits(features * self.config.output_scale)
        if memory.states is None:
            return Prediction.without_copying(logits, attention), state
        copy = self._copy(features, memory.states, memory.cross.real)
        return Prediction.with_copying(logits, copy.gate, copy.log_attention), state

    def prefill(self, memory: EncodedText, state: KVCache, tokens: Int[Array, "B P"]) -> KVCache:
        embedded = self.read(self.config.started(tokens, state.next_positions(tokens.shape[1])))
        return self.decoder().step(embedded, memory.cross, state, prefix=tokens != PAD)[2]

    def teacher_force(self, batch: Batch, examples: Array | None) -> Decoded:
        real, drop = batch.source != PAD, functools.partial(self.drop, examples=examples)
        encoded = self.encoder().encode(self.read(batch.source, examples), real, drop)
        embedded = self.read(previous_tokens(batch.target, self.config.start_token), examples)
        features, _ = self.decoder().decode(embedded, encoded, real, drop)
        copy = self._copy(features, encoded, real) if self.config.copying else None
        return Decoded(features * self.config.output_scale, copy)

    def logits(self, source: Int[Array, "B S"], target: Int[Array, "B T"]) -> Float[Array, "B T V"]:
        """The generator's teacher-forced scores for each token of `target`."""
        return self.projection()(self.teacher_force(Batch(source, target, None), None).features)

    def _copy(self, features: Array, encoded: Array, real: Array) -> Copy:
        """See et al.'s copy head, on an attention of its own."""
        scores = matmul(self.pointer()(features), encoded.mT, self.dtype) * self.config.width**-0.5
        log_attention = masked_log_softmax(scores, real[:, None])
        context = matmul(jnp.exp(log_attention), encoded, self.dtype)
        return Copy(self.gate()(features, context)[..., 0], log_attention)
