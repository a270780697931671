"""Scaled dot-product attention with several heads (Vaswani et al. 2017). H heads of size D.

Queries arrive scaled. The mask is finite, so that a row of pure padding stays finite too.
"""

from collections.abc import Sequence
from typing import NamedTuple, Self

import jax
import jax.numpy as jnp
import numpy as np
from jax.typing import DTypeLike
from jaxtyping import Array, Bool, Float, Int

from summjax.devices.mesh import model_axis_size
from summjax.kernels.int8 import Int8
from summjax.kernels.products import laid_out, matmul
from summjax.models.attention import MASKED

_LARGEST_FUSED_HEAD = 128
_VALUES_IN_A_BLOCK = 128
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
        if self.keys.dtype == jnp.bfloat16 and jax.default_backend() == "cpu":  # See `kernel_gradient`.
            queries = laid_out(queries)
        return matmul(queries, self.keys, self.keys.dtype, "bhtd,bhsd->bhts")

    def context(self, weights: Float[Array, "B H T S"]) -> Float[Array, "B H T D"]:
        values, (blocks, rest) = self.values, divmod(weights.shape[-1], _VALUES_IN_A_BLOCK)
        if values.dtype != jnp.bfloat16 or jax.default_backend() != "cpu" or blocks <= 2 or rest:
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


class Sight(NamedTuple):
    """Which keys a query may see."""

    real: Bool[Array, "B S"] | None = None
    """True for a start of each row."""
    causal: bool = False
    texts: Int[Array, "B S"] | None = None
    """Where rows hold several texts, each of which sees only itself: their numbers."""

    def mask(self, length: int) -> Bool[Array, "#B #T S"]:
        visible = jnp.tri(length, dtype=bool)[None] if self.causal else jnp.ones((1, 1, length), bool)
        if self.real is not None:
            visible &= self.real[:, None]
        return visible if self.texts is None else visible & (self.texts[..., None] == self.texts[:, None])


def attend(
    queries: Float[Array, "B T H D"],
    keys: Float[Array, "B S H D"],
    values: Float[Array, "B S H D"],
    sight: Sight,
    bias: Float[Array, "1 H T S"] | None,
    dtype: DTypeLike,
) -> Float[Array, "B T H D"]:
    """For whole sequences."""
    if jax.default_backend() == "cpu":  # Where the library's layout takes 1.7 times as long.
        return read(queries, KeysValues.of(keys, values), sight.mask(keys.shape[1]), bias)[0]
    return attend_fused(queries, keys, values, sight, bias, dtype)


def attend_for_inference(
    queries: Array, keys: Array, values: Array, sight: Sight, bias: Array | None, dtype: DTypeLike
) -> Array:
    """`attend`. A CPU takes a long sequence's heads one at a time, so that its caches hold the scores."""
    if jax.default_backend() != "cpu" or keys.shape[1] < _FEWEST_KEYS_FOR_SINGLE_HEADS:
        return attend(queries, keys, values, sight, bias, dtype)
    hidden = jnp.where(sight.mask(keys.shape[1]), 0, MASKED)

    def head(inputs: tuple[Array, Array, Array, Array | None]) -> Array:
        queries, keys, values = (laid_out(each.astype(dtype)) for each in inputs[:3])
        scores = matmul(queries, keys, dtype, "btd,bsd->bts") + hidden
        scores = scores if inputs[3] is None else scores + inputs[3]
        weights = jnp.exp(scores - scores.max(-1, keepdims=True))
        return matmul(weights, values, dtype) / weights.sum(-1, keepdims=True)

    heads = [jnp.moveaxis(each, 2, 0) for each in (queries, keys, values)]
    return jnp.moveaxis(jax.lax.map(head, (*heads, None if bias is None else bias[0])), 0, 2)


def attend_fused(
    queries: Array, keys: Array, values: Array, sight: Sight, bias: Array | None, dtype: DTypeLike
) -> Array:
    """cuDNN gets lengths, with which it skips padding. A mask would reach it as a bias of [B, T, S]."""
    lengths, mask = None, None if sight.texts is None else sight.mask(keys.shape[1])[:, None]
    if sight.real is not None:
        lengths = jnp.maximum(sight.real.sum(1, dtype=jnp.int32), 1)
        # The kernel need not write the gradients of what it skips.
        keys, values = (jnp.where(sight.real[..., None, None], each, 0) for each in (keys, values))
    fused = bias is None and mask is None and _suits_cudnn(queries, keys) and _has_cudnn(dtype)
    with jax.default_matmul_precision("highest" if dtype == jnp.float32 else "default"):
        return jax.nn.dot_product_attention(
            queries.astype(dtype),
            keys.astype(dtype),
            values.astype(dtype),
            bias=bias,
            mask=mask,
            scale=1.0,
            is_causal=sight.causal,
            key_value_seq_lengths=lengths,
            implementation="cudnn" if fused else "xla",
        ).astype(jnp.float32)


@jax.jit
def read(
    queries: Float[Array, "B T H D"],
    stored: Stored,
    visible: Bool[Array, "#B #T S"],
    bias: Float[Array, "#B H #T S"] | None = None,
) -> tuple[Float[Array, "B T H D"], Float[Array, "B H T S"]]:
    """The context and the weights. In a search, the queries are an example's beams."""
    weights = _weights(stored.scores(queries.swapaxes(1, 2)), visible, bias)
    return stored.context(weights).swapaxes(1, 2), weights


def read_parts(queries: Array, parts: Sequence[Stored], visible: Array, bias: Array | None) -> Array:
    """The context that `read` would find in the concatenation of `parts`."""
    scores = [part.scores(queries.swapaxes(1, 2)) for part in parts]
    weights = _weights(jnp.concatenate(scores, -1), visible, bias)
    shares = jnp.split(weights, np.cumsum([each.shape[-1] for each in scores[:-1]], dtype=int), -1)
    contexts = [part.context(share) for part, share in zip(parts, shares, strict=True)]
    return sum(contexts[1:], contexts[0]).swapaxes(1, 2)


def _weights(scores: Array, visible: Array, bias: Array | None) -> Array:
    # Added and not selected, which XLA's CPU code can fuse with the softmax.
    scores += jnp.where(visible[:, None], 0, MASKED)
    return jax.nn.softmax(scores if bias is None else scores + bias)


def _suits_cudnn(queries: Array, keys: Array) -> bool:
    size, shortest = queries.shape[-1], min(queries.shape[1], keys.shape[1])
    # JAX's rule for splitting the kernel fails where one axis is handled by hand and the other isn't.
    return size % 8 == 0 and size <= _LARGEST_FUSED_HEAD and shortest > 1 and model_axis_size() == 1


def _has_cudnn(dtype: DTypeLike) -> bool:
    capability = str(getattr(jax.local_devices()[0], "compute_capability", ""))
    return dtype == jnp.bfloat16 and capability[:2] in ("8.", "9.", "10", "12")
