"""The Transformer encoder-decoder (Vaswani et al. 2017). Its config can also spell out BART and T5."""

from typing import ClassVar, NamedTuple

import flax.linen as nn
import jax
import jax.numpy as jnp
from jaxtyping import Array, Bool, Float, Int, PyTree
from pydantic import NonNegativeInt, PositiveInt

from summjax.data.batches import Batch
from summjax.kernels.int8 import int8_pays, with_int8_kernels
from summjax.kernels.layout import Rows, with_kernel_rows
from summjax.kernels.products import matmul
from summjax.models.attention import MASKED
from summjax.models.blocks import BlockConfig
from summjax.models.copying import CopyMixture
from summjax.models.generator import Generator, GeneratorConfig, previous_tokens, token_weights
from summjax.models.interface import Prediction, Totals
from summjax.models.layers import Memory
from summjax.models.linear import Dense, Linear
from summjax.models.stack import Stack
from summjax.text.vocabulary import PAD, START

_NARROWEST_FOR_INT8 = 512  # Narrower weights stay in a CPU's caches.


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


class Source(NamedTuple):
    memory: Memory
    encoded: Float[Array, "B S D"] | None  # For the copy head.


class Pointer(NamedTuple):
    """What a copy head decides. In a search, T is the beams."""

    gate: Float[Array, "B T"]  # The logit of p_gen.
    log_attention: Float[Array, "B T S"]


class Transformer(Generator):
    config: TransformerConfig

    def setup(self) -> None:
        config, width, init = self.config, self.config.width, nn.initializers
        self.embedding = self.param("embedding", init.normal(width**-0.5), (self.vocabulary_size, width))
        self.encoder = Stack(config, config.encoder_layers, self.dtype)
        self.decoder = Stack(config, config.decoder_layers, self.dtype, decoder=True)
        self.word_bias = self.param("word_bias", init.zeros, (self.vocabulary_size,))
        if not config.tie_embeddings:
            self.words = Dense((width, self.vocabulary_size), self.dtype, bias_init=None)
        if config.copying:
            self.pointer = Dense((width, width), self.dtype)
            self.gate = Dense((2 * width, 1), self.dtype)

    def encode(self, source: Int[Array, "B S"]) -> tuple[PyTree, PyTree]:
        real = source != PAD
        encoded = self.encoder().encode_for_inference(self._embed(source), real)
        memory, cache = self.decoder().start(encoded, real)
        return Source(memory, encoded if self.config.copying else None), cache

    def step(self, memory: PyTree, state: PyTree, tokens: Int[Array, "B K"]) -> tuple[Prediction, PyTree]:
        tokens = jnp.where(state.lengths[:, None] == 0, self.config.start_token, tokens)
        features, attention, state = self.decoder().step(self._embed(tokens), memory.memory, state)
        if memory.encoded is None:
            return self._prediction(features, attention, None), state
        return self._prediction(
            features, attention, self._point(features, memory.encoded, memory.memory.real)
        ), state

    def __call__(
        self, batch: Batch, *, train: bool = False, label_smoothing: float = 0.0
    ) -> tuple[Float[Array, ""], Totals]:
        features, encoded = self._features(batch.source, batch.target, batch.example if train else None)
        pointer = self._point(features, encoded, batch.source != PAD) if self.config.copying else None
        return self._loss(features, pointer, batch, train, label_smoothing)

    def logits(self, source: Int[Array, "B S"], target: Int[Array, "B T"]) -> Float[Array, "B T V"]:
        """The generator's teacher-forced scores for each token of `target`."""
        return self.projection()(self._scaled(self._features(source, target, None)[0]))

    def step_projection(self) -> Linear:
        projection = self.projection()
        return projection.replace(kernel=Rows(self.embedding)) if self.config.tie_embeddings else projection

    @nn.nowrap
    def for_decoding(self, params: PyTree) -> PyTree:
        def in_step(path: str, kernel: Array) -> bool:
            return path.startswith("decoder/") and not path.endswith("_memory")

        params = with_kernel_rows(super().for_decoding(params), in_step)
        if self.config.tie_embeddings:  # They are a kernel too.
            return params | {"embedding": params["embedding"].astype(self.dtype)}
        return params

    @nn.nowrap
    def for_fast_decoding(self, params: PyTree) -> PyTree:
        """Only outer products: the others read a norm's output, whose outliers leave few bits to the rest."""

        def wanted(path: str, kernel: Array) -> bool:
            large = path.endswith("_outer") and self.config.width >= _NARROWEST_FOR_INT8
            return large and int8_pays(self.dtype, many_rows=path.startswith("encoder/"))

        return with_int8_kernels(params, wanted)

    def _prediction(self, features: Array, attention: Array, pointer: Pointer | None) -> Prediction:
        logits = self.word_logits(self._scaled(features))
        if pointer is None:
            return Prediction.without_copying(logits, attention)
        log_scale = nn.log_sigmoid(pointer.gate) - jax.nn.logsumexp(logits, -1)
        attention = jnp.exp(pointer.log_attention)
        return Prediction(logits, log_scale, nn.sigmoid(-pointer.gate)[..., None] * attention, attention)

    def _loss(
        self, features: Array, pointer: Pointer | None, batch: Batch, train: bool, label_smoothing: float
    ) -> tuple[Float[Array, ""], Totals]:
        arguments = self.projection(), self._scaled(features), batch, train, label_smoothing
        if pointer is None:
            return self.word_loss(*arguments)
        log_generate, log_copy = nn.log_sigmoid(pointer.gate), nn.log_sigmoid(-pointer.gate)
        mixture = CopyMixture.of(log_generate, log_copy, pointer.log_attention, batch, self.vocabulary_size)
        objective, totals = self.word_loss(*arguments, mixture)
        p_gen = jnp.sum(token_weights(batch.target) * jnp.exp(log_generate))
        return objective, totals._replace(per_example=totals.per_example | {"p_gen": p_gen})

    def _features(self, source: Array, target: Array, examples: Array | None) -> tuple[Array, Array]:
        def drop(values: Array) -> Array:
            return self.drop(values, examples)

        real, previous = source != PAD, previous_tokens(target).at[:, 0].set(self.config.start_token)
        encoded = self.encoder().encode(self._embed(source, examples), real, drop)
        return self.decoder().decode(self._embed(previous, examples), encoded, real, drop), encoded

    def _point(self, features: Array, encoded: Array, real: Array) -> Pointer:
        """See et al.'s copy head, on an attention of its own."""
        scores = matmul(self.pointer()(features), encoded.mT, self.dtype) * self.config.width**-0.5
        log_attention = masked_log_softmax(scores, real)
        context = matmul(jnp.exp(log_attention), encoded, self.dtype)
        return Pointer(self.gate()(features, context)[..., 0], log_attention)

    def _embed(self, ids: Array, examples: Array | None = None) -> Array:
        scale = self.config.width**0.5 if self.config.scale_embedding else 1.0
        table = self.embedding
        if table.dtype == jnp.bfloat16:  # Or XLA's CPU code converts all of it, ahead of a search's loop.
            table, ids = jax.lax.optimization_barrier((table, ids))
        return self.embed(table, ids, examples, jnp.float32(scale))

    def _scaled(self, features: Array) -> Array:
        return features * self.config.width**-0.5 if self.config.scale_output else features

    def projection(self) -> Linear:
        kernel = self.embedding.T if self.config.tie_embeddings else self.words().kernel
        return Linear(kernel, self.word_bias, self.dtype)


def masked_log_softmax(scores: Float[Array, "B T S"], real: Bool[Array, "B S"]) -> Float[Array, "B T S"]:
    return jnp.where(real[:, None], jax.nn.log_softmax(jnp.where(real[:, None], scores, MASKED)), MASKED)
