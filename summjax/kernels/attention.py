"""Scaled dot-product attention with H heads of size D (Vaswani et al. 2017). Queries arrive scaled."""

from typing import NamedTuple, Self

import jax
import jax.numpy as jnp
from jax.typing import DTypeLike
from jaxtyping import Array, Bool, Float, Int

from summjax.devices.mesh import model_axis_size
from summjax.devices.target import target
from summjax.kernels.int8 import Int8
from summjax.kernels.matmuls import laid_out, matmul
from summjax.kernels.softmax import MASKED

_LARGEST_CUDNN_HEAD = 128
_CUDNN_CAPABILITIES = ("8.", "9.", "10", "12")
_VALUES_IN_A_BLOCK, _MOST_QUERIES_FOR_BLOCKS = 128, 16
_FEWEST_KEYS_FOR_SINGLE_HEADS = 384


class KeysValues(NamedTuple):
    keys: Float[Array, "B H S D"]
    values: Float[Array, "B H S D"]

    @classmethod
    def of(cls, keys: Float[Array, "B S H D"], values: Float[Array, "B S H D"]) -> Self:
        return cls(keys.swapaxes(1, 2), values.swapaxes(1, 2))

    def stored_as(self, dtype: DTypeLike) -> "Stored":
        if dtype == jnp.int8:
            return Int8KeysValues(Int8.of(self.keys), Int8.of(self.values))
        return KeysValues(self.keys.astype(dtype), self.values.astype(dtype))

    def scores(self, queries: Float[Array, "B H T D"]) -> Float[Array, "B H T S"]:
        if target().cpu and self.keys.dtype == jnp.bfloat16:  # See `kernel_gradient`.
            queries = laid_out(queries)
        return matmul(queries, self.keys, self.keys.dtype, "bhtd,bhsd->bhts")

    def context(self, weights: Float[Array, "B H T S"]) -> Float[Array, "B H T D"]:
        values, (blocks, rest) = self.values, divmod(weights.shape[-1], _VALUES_IN_A_BLOCK)
        # Many queries make up for the repacking, and each would have a partial sum for each block.
        suits = blocks > 2 and not rest and weights.shape[2] <= _MOST_QUERIES_FOR_BLOCKS
        if not (target().cpu and values.dtype == jnp.bfloat16 and suits):
            return matmul(weights, values, values.dtype)
        # The CPU repacks the values. A block of them stays in its first cache meanwhile.
        weights = weights.reshape(*weights.shape[:-1], blocks, -1).swapaxes(2, 3).astype(values.dtype)
        values = values.reshape(*values.shape[:2], blocks, -1, values.shape[-1])
        return matmul(laid_out(weights), values, values.dtype).sum(2)


class Int8KeysValues(NamedTuple):
    keys: Int8
    values: Int8

    def scores(self, queries: Float[Array, "B H T D"]) -> Float[Array, "B H T S"]:
        return laid_out(self.keys.times(laid_out(queries)))

    def context(self, weights: Float[Array, "B H T S"]) -> Float[Array, "B H T D"]:
        return self.values.weighted_sums(weights)


Stored = KeysValues | Int8KeysValues
"""Their leaves start with [B, H, S]."""


class Mask(NamedTuple):
    """Which keys a query may see."""

    real: Bool[Array, "B S"] | None = None
    """True for a start of each row."""
    causal: bool = False
    segments: Int[Array, "B S"] | None = None
    """Where rows are packed with several texts, each of which sees only itself: their numbers."""

    def dense(self, length: int) -> Bool[Array, "#B #T S"]:
        visible = jnp.tri(length, dtype=bool)[None] if self.causal else jnp.ones((1, 1, length), bool)
        if self.real is not None:
            visible &= self.real[:, None]
        return (
            visible
            if self.segments is None
            else visible & (self.segments[..., None] == self.segments[:, None])
        )


@jax.jit
def attend_to_stored(
    queries: Float[Array, "B T H D"],
    stored: Stored,
    visible: Bool[Array, "#B #T S"],
    bias: Float[Array, "#B H #T S"] | None = None,
) -> tuple[Float[Array, "B T H D"], Float[Array, "B H T S"]]:
    """The context and the weights. In a search, the queries are an example's beams."""
    weights = attention_weights(stored.scores(queries.swapaxes(1, 2)), visible, bias)
    return stored.context(weights).swapaxes(1, 2), weights


def attention_weights(scores: Array, visible: Array, bias: Array | None) -> Array:
    scores += jnp.where(visible[:, None], 0, MASKED)  # Added and not selected, so that it fuses.
    return jax.nn.softmax(scores if bias is None else scores + bias)


def attend(
    queries: Float[Array, "B T H D"],
    keys: Float[Array, "B S H D"],
    values: Float[Array, "B S H D"],
    mask: Mask,
    bias: Float[Array, "1 H T S"] | None,
    dtype: DTypeLike,
    inference: bool = False,
) -> Float[Array, "B T H D"]:
    """For whole sequences."""
    length = keys.shape[1]
    if target().cpu and inference and length >= _FEWEST_KEYS_FOR_SINGLE_HEADS:
        return _head_by_head(queries, keys, values, mask.dense(length), bias, dtype)
    if target().plain or target().cpu:  # On a CPU, the library's layout takes 1.7 times as long.
        return attend_to_stored(queries, KeysValues.of(keys, values), mask.dense(length), bias)[0]
    return _by_the_library(queries, keys, values, mask, bias, dtype)


def _head_by_head(
    queries: Array, keys: Array, values: Array, visible: Array, bias: Array | None, dtype: DTypeLike
) -> Array:
    """So that a CPU's caches hold the scores."""
    hidden = jnp.where(visible, 0, MASKED)

    def head(inputs: tuple[Array, Array, Array, Array | None]) -> Array:
        queries, keys, values = (laid_out(each.astype(dtype)) for each in inputs[:3])
        scores = matmul(queries, keys, dtype, "btd,bsd->bts") + hidden
        scores = scores if inputs[3] is None else scores + inputs[3]
        weights = jnp.exp(scores - scores.max(-1, keepdims=True))
        return matmul(weights, values, dtype) / weights.sum(-1, keepdims=True)

    heads = [jnp.moveaxis(each, 2, 0) for each in (queries, keys, values)]
    return jnp.moveaxis(jax.lax.map(head, (*heads, None if bias is None else bias[0])), 0, 2)


def _by_the_library(
    queries: Array, keys: Array, values: Array, mask: Mask, bias: Array | None, dtype: DTypeLike
) -> Array:
    """cuDNN gets lengths, with which it skips padding. A mask would reach it as a bias of [B, T, S]."""
    lengths, dense = None, None if mask.segments is None else mask.dense(keys.shape[1])[:, None]
    if mask.real is not None:
        lengths = jnp.maximum(mask.real.sum(1, dtype=jnp.int32), 1)
        # The kernel need not write the gradients of what it skips.
        keys, values = (jnp.where(mask.real[..., None, None], each, 0) for each in (keys, values))
    cudnn = bias is None and dense is None and _suits_cudnn(queries, keys, dtype)
    with jax.default_matmul_precision("highest" if dtype == jnp.float32 else "default"):
        return jax.nn.dot_product_attention(
            queries.astype(dtype),
            keys.astype(dtype),
            values.astype(dtype),
            bias=bias,
            mask=dense,
            scale=1.0,
            is_causal=mask.causal,
            key_value_seq_lengths=lengths,
            implementation="cudnn" if cudnn else "xla",
        ).astype(jnp.float32)


def _suits_cudnn(queries: Array, keys: Array, dtype: DTypeLike) -> bool:
    if dtype != jnp.bfloat16 or target().compute_capability[:2] not in _CUDNN_CAPABILITIES:
        return False
    size, shortest = queries.shape[-1], min(queries.shape[1], keys.shape[1])
    # JAX's rule for splitting the kernel fails where one axis is handled by hand and the other isn't.
    return size % 8 == 0 and size <= _LARGEST_CUDNN_HEAD and shortest > 1 and model_axis_size() == 1
