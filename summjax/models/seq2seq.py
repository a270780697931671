"""The two ends of a recurrent encoder-decoder: one table of embeddings, and the way back to words."""

import functools
import operator
from collections.abc import Sequence
from typing import Annotated, Any, Literal, NamedTuple, Self

import flax.linen as nn
import jax
import jax.numpy as jnp
from jaxtyping import Array, Float, PyTree
from pydantic import Field, PositiveInt, model_validator

from summjax.models.generator import GeneratorConfig, TyingGenerator
from summjax.models.int8 import Int8, int8_pays, with_int8_kernels
from summjax.models.linear import Dense, Linear, matmul

LayerCount = Annotated[int, Field(ge=1, le=32)]

_TRANSPOSED = "transposed_kernel"
_LARGE_KERNEL, _LARGE_FOR_INT8 = 2**20, 2**19


class Initializers(NamedTuple):
    embedding: Any
    recurrent: Any
    projection: Any
    projection_bias: Any = nn.initializers.zeros
    other: Any = nn.initializers.glorot_uniform()


def uniform(limit: float) -> Any:
    return lambda key, shape: jax.random.uniform(key, shape, minval=-limit, maxval=limit)


class _Transposed(NamedTuple):
    """Stands for a `Linear`. XLA's CPU code repacks a right operand in every call, but not a left one."""

    rows: Float[Array, "O I"]
    linear: Linear

    def __call__(self, *parts: Array) -> Array:
        inputs = jax.lax.collapse(jnp.concatenate(parts, axis=-1), 0, -1)
        if len(inputs) == 1 or isinstance(self.linear.kernel, Int8):
            return self.linear(*parts)
        columns = jax.lax.optimization_barrier(matmul(self.rows, inputs, self.linear.dtype, "oi,mi->om"))
        return columns.T.reshape(*parts[0].shape[:-1], -1) + self.linear.bias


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
        """On a CPU, with a transposed copy of each large kernel of the decoder's LSTMs."""
        params = dict(super().for_decoding(params))
        for name, layer in params.items():
            large = "decoder" in name and "kernel" in layer and layer["kernel"].size >= _LARGE_KERNEL
            if large and jax.default_backend() == "cpu" and _TRANSPOSED not in layer:
                params[name] = layer | {_TRANSPOSED: layer["kernel"].T}
        return params

    @nn.nowrap
    def for_fast_decoding(self, params: PyTree) -> PyTree:
        def wanted(path: str) -> bool:
            in_step = "decoder" in path or path in ("query", "output")
            return (
                in_step
                and functools.reduce(operator.getitem, path.split("/"), params)["kernel"].size
                >= _LARGE_FOR_INT8
            )

        return with_int8_kernels(params, wanted) if int8_pays(self.dtype, many_rows=True) else params

    @nn.nowrap
    def for_step(self, layers: Sequence[Dense]) -> tuple[Any, ...]:
        """The gates of a decoding step, from `for_decoding`'s copies if there are any."""
        copies: list[Any] = [layer.get_variable("params", _TRANSPOSED) for layer in layers]
        return tuple(
            layer() if rows is None else _Transposed(rows, layer())
            for layer, rows in zip(layers, copies, strict=True)
        )

    def read(self, ids: Array, examples: Array | None = None) -> Array:
        scale = self.config.embedding_size**0.5 if self.config.initialization == "scaled" else 1.0
        return self.embed(self.embedding, ids, examples, scale)

    def features(self, hidden: Array, *others: Array, examples: Array | None = None) -> Array:
        """What `projection` turns into logits."""
        joined = jnp.concatenate([self.drop(hidden, examples), *others], axis=-1)
        return self.drop(self.output()(joined), examples) if self.output else joined
