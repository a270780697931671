"""The softmax's normalizer, estimated from a sample of the vocabulary (Jean et al. 2015).

Ids follow frequency. They are cut into as many ranges as there are samples, from single words for the
frequent to long runs for the rare, and one word drawn from each range stands for all of it. The gold word
always counts as itself. So the estimate is unbiased, and no word is drawn twice.
"""

import flax.struct
import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float, Int

from summjax.kernels.linear import Linear
from summjax.kernels.softmax import MASKED, FullSoftmax, WordScores


class SampledSoftmax(flax.struct.PyTreeNode):
    """Tokens to be scored against a sample of a vocabulary of `size` words."""

    features: Float[Array, "*N D"]
    gold_logits: Float[Array, "*N"]
    places: Int[Array, "*N"]  # Each gold word's in the sample, or -1.
    size: int = flax.struct.field(pytree_node=False)

    def scores(self, sample: Linear) -> WordScores:
        logits, gold = sample(self.features), self.gold_logits
        widths = np.diff(_edges(self.size, logits.shape[-1])).astype(np.float32)
        others = jnp.where(jnp.arange(len(widths)) == self.places[..., None], MASKED, logits + np.log(widths))
        mean = jnp.sum(logits * (widths / self.size), -1)
        return WordScores(gold, mean, jnp.logaddexp(gold, jax.nn.logsumexp(others, -1)))


def sample_vocabulary(
    key: Array, samples: int, projection: Linear, full: FullSoftmax
) -> tuple[Linear, SampledSoftmax]:
    """The projection onto one word of each range, and the tokens to score against it."""
    rows, biases = projection.kernel.T, jnp.asarray(projection.bias)
    edges = _edges(len(rows), samples)
    words = jax.random.randint(key, (samples,), edges[:-1], edges[1:])
    places = jnp.full(len(rows), -1).at[words].set(jnp.arange(samples))[full.gold]
    gold_logits = jnp.sum(full.features * rows[full.gold], -1) + biases[full.gold]
    sample = Linear(rows[words].T, biases[words], projection.dtype)
    return sample, SampledSoftmax(full.features, gold_logits, places, len(rows))


def _edges(size: int, samples: int) -> np.ndarray:
    return np.arange(samples + 1) + np.geomspace(1, size - samples + 1, samples + 1).round().astype(int) - 1
