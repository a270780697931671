"""The softmax's normalizer, estimated from a sample of the vocabulary (Jean et al. 2015).

Ids follow frequency. They are cut into as many ranges as there are samples, from single words for the
frequent to long runs for the rare, and one word drawn from each range stands for all of it. The gold word
always counts as itself. So the estimate is unbiased, and no word is drawn twice.
"""

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float, Int

from summjax.models.attention import MASKED
from summjax.models.linear import Linear
from summjax.models.softmax import WordScores


def draw_words(
    key: Array, projection: Linear, samples: int, gold: Int[Array, " N"]
) -> tuple[Linear, Int[Array, " N"]]:
    """The projection on one word of each range, and each gold word's place in it, or -1."""
    size = projection.kernel.shape[1]
    edges = _edges(size, samples)
    words = jax.random.randint(key, (samples,), edges[:-1], edges[1:])
    places = jnp.full(size, -1).at[words].set(jnp.arange(samples))[gold]
    kernel, bias = _columns(projection, words)
    return Linear(kernel.T, bias, projection.dtype), places


def gold_logits(projection: Linear, features: Float[Array, "N D"], gold: Int[Array, " N"]) -> Array:
    kernel, bias = _columns(projection, gold)
    return jnp.sum(features * kernel, -1) + bias


def sampled_scores(
    size: int, sampled: Linear, rows: tuple[Float[Array, "N D"], Float[Array, " N"]], places: Int[Array, " N"]
) -> WordScores:
    """`rows` has the features and their `gold_logits`. `size` is the whole vocabulary's."""
    features, gold = rows
    logits = sampled(features)
    widths = np.diff(_edges(size, logits.shape[1])).astype(np.float32)
    others = jnp.where(jnp.arange(len(widths)) == places[:, None], MASKED, logits + np.log(widths))
    return WordScores(
        gold, jnp.sum(logits * (widths / size), -1), jnp.logaddexp(gold, jax.nn.logsumexp(others, -1))
    )


def _edges(size: int, samples: int) -> np.ndarray:
    return np.arange(samples + 1) + np.geomspace(1, size - samples + 1, samples + 1).round().astype(int) - 1


def _columns(projection: Linear, words: Int[Array, " N"]) -> tuple[Float[Array, "N D"], Float[Array, " N"]]:
    assert projection.bias is not None
    return projection.kernel.T[words], projection.bias[words]
