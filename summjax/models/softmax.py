"""The vocabulary projection with its softmax, which is most of the work in training."""

import functools
from typing import Any

import jax
import jax.numpy as jnp
from jax.typing import DTypeLike
from jaxtyping import Array, Float, Int

from summjax.models.linear import Linear, input_gradient, kernel_gradient, matmul

_NARROWEST_PRODUCT = 8  # On a CPU, a product with a single vector first converts the whole matrix to float32.


def gold_log_probs(
    projection: Linear, features: Float[Array, "N D"], gold: Int[Array, " N"]
) -> tuple[Float[Array, " N"], Float[Array, " N"]]:
    """The log-probability of each gold word, and the mean over all words, which label smoothing needs."""
    return _log_probs(projection.dtype, features, projection.kernel, projection.bias, gold)


def _forward(dtype: DTypeLike, features: Array, kernel: Array, bias: Array, gold: Array) -> Any:
    kernel = kernel.astype(dtype)
    products = matmul(features, kernel, dtype)
    # A bound on the logits serves as well as their maximum, and saves a pass over [N, V] to add the bias.
    shift = products.max(1) + bias.max()
    weights = jnp.exp(products + bias - shift[:, None]).astype(dtype)
    total = matmul(weights, jnp.ones((len(bias), _NARROWEST_PRODUCT)), dtype)[:, 0]
    normalizer = shift + jnp.log(total)
    gold_logits = jnp.take_along_axis(products, gold[:, None], axis=1)[:, 0] + bias[gold]
    mean_logits = products.mean(1) + bias.mean()
    return (gold_logits - normalizer, mean_logits - normalizer), (features, kernel, gold, weights, total)


def _backward(
    dtype: DTypeLike, saved: Any, cotangents: tuple[Array, Array]
) -> tuple[Array, Array, Array, None]:
    features, kernel, gold, weights, total = saved
    of_gold, of_mean = (cotangent[:, None] for cotangent in cotangents)
    words = jnp.arange(weights.shape[1])
    wanted = jnp.where(words == gold[:, None], of_gold, 0) + of_mean / len(words)
    of_logits = (wanted - (of_gold + of_mean) / total[:, None] * weights).astype(dtype)
    of_bias = matmul(jnp.ones((_NARROWEST_PRODUCT, len(gold))), of_logits, dtype)[0]
    return (
        input_gradient(of_logits, kernel, dtype),
        kernel_gradient(features, of_logits, dtype),
        of_bias,
        None,
    )


@functools.partial(jax.custom_vjp, nondiff_argnums=(0,))
def _log_probs(
    dtype: DTypeLike, features: Array, kernel: Array, bias: Array, gold: Array
) -> tuple[Array, Array]:
    return _forward(dtype, features, kernel, bias, gold)[0]


_log_probs.defvjp(_forward, _backward)
