"""Softmaxes. The one over the vocabulary, with its projection, is most of the work in training."""

import functools
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jax.typing import DTypeLike
from jaxtyping import Array, Bool, Float, Int

from summjax.devices.target import target
from summjax.kernels.linear import Linear
from summjax.kernels.matmuls import input_gradient, kernel_gradient, matmul, varying_like

MASKED = -1e9
"""Finite, so that a row of pure padding stays finite too."""

_FIRST_WORDS = 512
_SUMS_AT_ONCE = 8  # A CPU sums fastest by a matmul with ones, if that is not a single vector.


def masked_log_softmax(scores: Float[Array, "... S"], allowed: Bool[Array, "... S"]) -> Float[Array, "... S"]:
    # The second mask gives a row with nothing allowed no weight at all.
    return jnp.where(allowed, jax.nn.log_softmax(jnp.where(allowed, scores, MASKED)), MASKED)


def log_normalizer(logits: Float[Array, "B K V"]) -> Float[Array, "B K"]:
    """The log-sum-exp. On a CPU, the first words' maximum saves a pass over all, unless it is far too low."""
    if not target().cpu or logits.shape[-1] < 16 * _FIRST_WORDS:
        return jax.nn.logsumexp(logits, -1)
    shift = logits[..., :_FIRST_WORDS].max(-1)
    quick = shift + jnp.log(jnp.exp(logits - shift[..., None]).sum(-1))
    return jax.lax.cond(jnp.isinf(quick).any(), lambda: jax.nn.logsumexp(logits, -1), lambda: quick)


class WordScores(NamedTuple):
    """All that a loss needs of a token's logits: the gold word's, their mean and their log-sum-exp."""

    gold: Float[Array, "*N"]
    mean: Float[Array, "*N"]
    normalizer: Float[Array, "*N"]


class FullSoftmax(NamedTuple):
    """Tokens to be scored against the whole vocabulary."""

    features: Float[Array, "*N D"]
    gold: Int[Array, "*N"]

    def scores(self, projection: Linear) -> WordScores:
        if target().plain:
            logits = projection(self.features)
            gold = jnp.take_along_axis(logits, self.gold[..., None], axis=-1)[..., 0]
            return WordScores(gold, logits.mean(-1), jax.nn.logsumexp(logits, -1))
        features, weights = jax.lax.collapse(self.features, 0, -1), varying_like(projection, self.gold)
        flat = _scores(weights.dtype, target().cpu, features, weights.kernel, weights.bias, self.gold.ravel())
        return WordScores(*(each.reshape(self.gold.shape) for each in flat))


def _forward(dtype: DTypeLike, cpu: bool, features: Array, kernel: Array, bias: Array, gold: Array) -> Any:
    """The gradient keeps one [N, V] array, in `dtype`."""
    kernel = kernel.astype(dtype)
    products = matmul(features, kernel, dtype)
    # A bound on the logits serves as well as their maximum, and saves a pass over [N, V] to add the bias.
    shift = products.max(1) + bias.max()
    weights = jnp.exp(products + bias[None] - shift[:, None]).astype(dtype)
    if cpu:
        total = matmul(weights, jnp.ones((len(bias), _SUMS_AT_ONCE)), dtype)[:, 0]
    else:
        total = weights.sum(1, dtype=jnp.float32)
    gold_logits = jnp.take_along_axis(products, gold[:, None], axis=1)[:, 0] + bias[gold]
    scores = WordScores(gold_logits, products.mean(1) + bias.mean(), shift + jnp.log(total))
    return scores, (features, kernel, gold, weights, total)


def _backward(dtype: DTypeLike, cpu: bool, saved: Any, cotangents: WordScores) -> Any:
    features, kernel, gold, weights, total = saved
    of_gold, of_mean, of_normalizer = (cotangent[:, None] for cotangent in cotangents)
    size = weights.shape[1]
    wanted = jnp.where(jnp.arange(size)[None] == gold[:, None], of_gold, 0) + of_mean / size
    of_logits = (wanted + of_normalizer / total[:, None] * weights).astype(dtype)
    if cpu:
        of_bias = matmul(jnp.ones((_SUMS_AT_ONCE, len(gold))), of_logits, dtype)[0]
    else:
        of_bias = of_logits.sum(0, dtype=jnp.float32)
    return (
        input_gradient(of_logits, kernel, dtype),
        kernel_gradient(features, of_logits, dtype, cpu),
        of_bias,
        None,
    )


@functools.partial(jax.custom_vjp, nondiff_argnums=(0, 1))
def _scores(
    dtype: DTypeLike, cpu: bool, features: Array, kernel: Array, bias: Array, gold: Array
) -> WordScores:
    return _forward(dtype, cpu, features, kernel, bias, gold)[0]


_scores.defvjp(_forward, _backward)
