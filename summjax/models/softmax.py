"""The vocabulary projection with its softmax, which is most of the work in training."""

import functools
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jax.typing import DTypeLike
from jaxtyping import Array, Float, Int

from summjax.kernels.products import matmul
from summjax.models.linear import Linear, input_gradient, kernel_gradient

_NARROWEST_PRODUCT = 8  # On a CPU, a product with a single vector first converts the whole matrix to float32.


class WordScores(NamedTuple):
    """All that a loss needs of the logits: the gold word's, their mean and their log-sum-exp."""

    gold: Float[Array, " N"]
    mean: Float[Array, " N"]
    normalizer: Float[Array, " N"]


def word_scores(projection: Linear, features: Float[Array, "N D"], gold: Int[Array, " N"]) -> WordScores:
    return _scores(projection.dtype, features, projection.kernel, projection.bias, gold)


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
    return WordScores(gold_logits, mean_logits, normalizer), (features, kernel, gold, weights, total)


def _backward(dtype: DTypeLike, saved: Any, cotangents: WordScores) -> tuple[Array, Array, Array, None]:
    features, kernel, gold, weights, total = saved
    of_gold, of_mean, of_normalizer = (cotangent[:, None] for cotangent in cotangents)
    words = jnp.arange(weights.shape[1])
    wanted = jnp.where(words == gold[:, None], of_gold, 0) + of_mean / len(words)
    of_logits = (wanted + of_normalizer / total[:, None] * weights).astype(dtype)
    of_bias = matmul(jnp.ones((_NARROWEST_PRODUCT, len(gold))), of_logits, dtype)[0]
    return (
        input_gradient(of_logits, kernel, dtype),
        kernel_gradient(features, of_logits, dtype),
        of_bias,
        None,
    )


@functools.partial(jax.custom_vjp, nondiff_argnums=(0,))
def _scores(dtype: DTypeLike, features: Array, kernel: Array, bias: Array, gold: Array) -> WordScores:
    return _forward(dtype, features, kernel, bias, gold)[0]


_scores.defvjp(_forward, _backward)
