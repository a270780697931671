"""Scaled dot-product attention with several heads (Vaswani et al. 2017). H heads of size D.

Queries arrive scaled. The mask is finite, so that a row of pure padding stays finite too.
"""

import jax
import jax.numpy as jnp
from jax.typing import DTypeLike
from jaxtyping import Array, Bool, Float

from summjax.mesh import model_axis_size
from summjax.models.attention import MASKED
from summjax.models.beams import KeysValues
from summjax.models.linear import matmul

_LARGEST_FUSED_HEAD = 128


def attend(
    queries: Float[Array, "B T H D"],
    keys: Float[Array, "B S H D"],
    values: Float[Array, "B S H D"],
    visible: Bool[Array, "#B #T S"],
    bias: Float[Array, "H T S"] | None,
    dtype: DTypeLike,
) -> Float[Array, "B T H D"]:
    """For whole sequences."""
    if jax.default_backend() == "cpu":  # Where the library's layout takes 1.7 times as long.
        return read(queries, KeysValues.of(keys, values), visible, bias)[0]
    return attend_fused(queries, keys, values, visible, bias, dtype)


def attend_fused(
    queries: Array, keys: Array, values: Array, visible: Array, bias: Array | None, dtype: DTypeLike
) -> Array:
    (examples, targets, _, size), sources = queries.shape, keys.shape[1]
    suits_cudnn = size % 8 == 0 and size <= _LARGEST_FUSED_HEAD and targets % 2 == sources % 2 == 0
    # JAX's rule for splitting the kernel fails where one axis is handled by hand and the other isn't.
    suits_cudnn &= model_axis_size() == 1
    with jax.default_matmul_precision("highest" if dtype == jnp.float32 else "default"):
        return jax.nn.dot_product_attention(
            queries.astype(dtype),
            keys.astype(dtype),
            values.astype(dtype),
            bias=None if bias is None else bias[None],
            mask=jnp.broadcast_to(visible[:, None], (examples, 1, targets, sources)),
            scale=1.0,
            implementation="cudnn" if suits_cudnn and bias is None and _has_cudnn(dtype) else "xla",
        ).astype(jnp.float32)


def read(
    queries: Float[Array, "B T H D"],
    stored: KeysValues,
    visible: Bool[Array, "#B #T S"],
    bias: Float[Array, "H #T S"] | None,
) -> tuple[Float[Array, "B T H D"], Float[Array, "B H T S"]]:
    """The context and the weights. In a search, the queries are an example's beams."""
    queries = queries.swapaxes(1, 2)
    if stored.keys.dtype == jnp.bfloat16 and jax.default_backend() == "cpu":  # See `kernel_gradient`.
        queries = jax.lax.optimization_barrier(queries.ravel()).reshape(queries.shape)
    # Added and not selected, which XLA's CPU code can fuse with the softmax.
    scores = matmul(queries, stored.keys, stored.keys.dtype) + jnp.where(visible[:, None], 0, MASKED)
    weights = jax.nn.softmax(scores if bias is None else scores + bias)
    return matmul(weights, stored.values, stored.values.dtype).swapaxes(1, 2), weights


def _has_cudnn(dtype: DTypeLike) -> bool:
    capability = str(getattr(jax.local_devices()[0], "compute_capability", ""))
    return dtype == jnp.bfloat16 and capability[:2] in ("8.", "9.", "10", "12")
