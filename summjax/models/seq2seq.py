"""The two ends of a recurrent encoder-decoder: one table of embeddings, and the way back to words."""

from typing import Annotated, Any, Literal, NamedTuple, Self

import flax.linen as nn
import jax
import jax.numpy as jnp
from jaxtyping import Array, PyTree
from pydantic import Field, PositiveInt, model_validator

from summjax.kernels.int8 import int8_pays, with_int8_kernels
from summjax.kernels.layout import with_kernel_rows
from summjax.models.generator import GeneratorConfig, TyingGenerator
from summjax.models.linear import Dense

LayerCount = Annotated[int, Field(ge=1, le=32)]

_LARGE_KERNEL, _LARGE_FOR_INT8 = 2**20, 2**19


class Initializers(NamedTuple):
    embedding: Any
    recurrent: Any
    projection: Any
    projection_bias: Any = nn.initializers.zeros
    other: Any = nn.initializers.glorot_uniform()


def uniform(limit: float) -> Any:
    return lambda key, shape: jax.random.uniform(key, shape, minval=-limit, maxval=limit)


class Seq2SeqConfig(GeneratorConfig):
    embedding_size: PositiveInt
    output_size: PositiveInt | None = None
    tie_embeddings: bool = False
    initialization: Literal["paper", "scaled"] = "paper"

    @model_validator(mode="after")
    def _check_tying(self) -> Self:
        if self.tie_embeddings and self.output_size != self.embedding_size:
            raise ValueError(f"tie_embeddings needs output_size {self.embedding_size}, the embedding_size")
        return self

    def initializers(self) -> Initializers:
        if self.initialization == "paper":
            return self._papers_initializers()
        init = nn.initializers
        recurrent = init.variance_scaling(1.0, "fan_in", "uniform")
        return Initializers(init.normal(self.embedding_size**-0.5), recurrent, init.glorot_uniform())

    def _papers_initializers(self) -> Initializers:
        small = uniform(0.1)
        return Initializers(small, small, small, other=small)


class Seq2Seq(TyingGenerator):
    """A subclass's `setup` starts with `add_embedding` and ends with `add_output`."""

    def add_embedding(self) -> None:
        shape = (self.vocabulary_size, self.config.embedding_size)
        self.embedding = self.param("embedding", self.config.initializers().embedding, shape)

    def add_output(self, width: int) -> None:
        config, init = self.config, self.config.initializers()
        self.output = self.dense(width, config.output_size) if config.output_size else None
        if config.tie_embeddings:
            self.word_bias = self.param("word_bias", init.projection_bias, (self.vocabulary_size,))
        else:
            shape = (config.output_size or width, self.vocabulary_size)
            self.words = Dense(shape, self.dtype, init.projection, init.projection_bias)

    @nn.nowrap
    def dense(self, *shape: int, **options: Any) -> Dense:
        return Dense(shape, self.dtype, self.config.initializers().other, **options)

    @nn.nowrap
    def lstm_gates(self, inputs: int, size: int, bidirectional: bool = False) -> Dense:
        shape = (2,) * bidirectional + (inputs + size, 4 * size)
        return Dense(shape, self.dtype, self.config.initializers().recurrent)

    @nn.nowrap
    def lstm_stack(self, size: int, layers: int, bidirectional: bool = False) -> list[Dense]:
        """The first layer reads embeddings."""
        widths = [self.config.embedding_size] + [(1 + bidirectional) * size] * (layers - 1)
        return [self.lstm_gates(width, size, bidirectional) for width in widths]

    @nn.nowrap
    def for_decoding(self, params: PyTree) -> PyTree:
        return with_kernel_rows(
            super().for_decoding(params),
            lambda path, kernel: "decoder" in path and kernel.size >= _LARGE_KERNEL,
        )

    @nn.nowrap
    def for_fast_decoding(self, params: PyTree) -> PyTree:
        def wanted(path: str, kernel: Array) -> bool:
            return ("decoder" in path or path in ("query", "output")) and kernel.size >= _LARGE_FOR_INT8

        return with_int8_kernels(params, wanted) if int8_pays(self.dtype, many_rows=True) else params

    def read(self, ids: Array, examples: Array | None = None) -> Array:
        scale = self.config.embedding_size**0.5 if self.config.initialization == "scaled" else 1.0
        return self.embed(self.embedding, ids, examples, scale)

    def features(self, hidden: Array, *others: Array, examples: Array | None = None) -> Array:
        """What `projection` turns into logits."""
        joined = jnp.concatenate([self.drop(hidden, examples), *others], axis=-1)
        return self.drop(self.output()(joined), examples) if self.output else joined
