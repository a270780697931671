"""`fast`: a model's projection onto the frequent words, and onto those of each example's own source.

Ids count from the most frequent word. No example sees the words of another, so batch mates don't matter.
"""

import functools
from typing import NamedTuple

import jax
import jax.numpy as jnp
from jaxtyping import Array, Float, Int, PyTree

from summjax.decoding.candidates import SourceWords
from summjax.models import Model, Prediction
from summjax.models.linear import Linear


class Shortlist(NamedTuple):
    frequent: Linear
    rows: Float[Array, "V D"]  # The whole kernel, transposed so that a word's weights lie together.
    biases: Float[Array, " V"]

    @property
    def vocabulary_size(self) -> int:
        return len(self.biases)

    def of_sources(self, words: SourceWords) -> Linear:
        """A column for each position. Only the first place of each word that `frequent` lacks is open."""
        is_open = words.eligible & (words.ids >= self.frequent.kernel.shape[1])
        biases = jnp.take(self.biases, words.ids, mode="fill", fill_value=-jnp.inf)
        kernels = jnp.take(self.rows, words.ids, axis=0, mode="clip").mT
        return Linear(kernels, jnp.where(is_open, biases, -jnp.inf)[:, None], self.frequent.dtype)

    def logits(self, of_sources: Linear, features: Float[Array, "B K D"]) -> Float[Array, "B K N"]:
        return jnp.concatenate([self.frequent(features), of_sources(features)], axis=-1)


def fast_weights(model: Model, params: PyTree, size: int | None) -> tuple[PyTree, Shortlist | None]:
    """What a fast search reads, from `for_decoding`'s parameters. A small vocabulary needs no shortlist."""
    shortlist = _shortlist(model, params, size) if size and size < model.vocabulary_size else None
    return model.for_fast_decoding(params), shortlist


def as_copies(prediction: Prediction) -> Prediction:
    """From a shortlist's logits to the frequent words'. To the search, the others are copied words."""
    frequent, own = jnp.split(prediction.logits, [prediction.logits.shape[-1] - prediction.copy.shape[-1]], axis=-1)
    return prediction._replace(
        logits=frequent, copy=prediction.copy + jnp.exp(own + prediction.log_scale[..., None])
    )


@functools.partial(jax.jit, static_argnums=(0, 2))
def _shortlist(model: Model, params: PyTree, size: int) -> Shortlist:
    whole: Linear = model.apply({"params": params}, method="projection")
    kernel = whole.kernel.astype(whole.dtype)
    return Shortlist(Linear(kernel[:, :size], whole.bias[:size], whole.dtype), kernel.T, whole.bias)
