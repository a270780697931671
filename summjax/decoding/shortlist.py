"""`fast`: a model's projection onto the words that it often writes, and onto each example's own source.

The other words keep their share of the softmax, estimated from a sample. Without that, every listed word
would gain on copying. No example sees the words of another, so its batch doesn't matter.
"""

from typing import NamedTuple

import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float, Int

from summjax.base.errors import InputError
from summjax.decoding.candidates import SourceWords
from summjax.kernels.linear import Linear
from summjax.kernels.weights import fast_projection
from summjax.models.interface import Prediction
from summjax.text.vocabulary import CONTROL_TOKENS

_WORDS_FOR_EACH_SAMPLED = 16
_WORDS_FOR_EACH_KEPT = 8


class OwnColumns(NamedTuple):
    """What differs between examples."""

    sample_biases: Float[Array, "B 1 M"]
    source: Linear  # A column for each position.


class Shortlist(NamedTuple):
    """A search with a shortlist knows words by their ranks. The listed ones come first."""

    ids: Int[Array, " V"]  # Of each rank.
    ranks: Int[Array, " V"]  # Of each id.
    listed: Linear
    sample: Linear
    sample_biases: Float[Array, " M"]
    sample_ranks: Int[Array, " M"]
    rows: Float[Array, "V D"]  # The whole kernel by rank, transposed so that a word's weights lie together.
    biases: Float[Array, " V"]

    @property
    def size(self) -> int:
        return len(jnp.asarray(self.listed.bias))

    def own_columns(self, words: SourceWords) -> OwnColumns:
        """Each source word counts once: as a listed word, or else at its first position."""
        in_source = (words.ids[..., None] == self.sample_ranks[None, None]).any(1, keepdims=True)
        unlisted = words.eligible & (words.ids >= self.size)
        biases = jnp.where(unlisted, jnp.take(self.biases, words.ids, fill_value=-jnp.inf), -jnp.inf)
        kernels = jnp.take(self.rows, words.ids, axis=0, mode="clip").mT
        return OwnColumns(
            jnp.where(in_source, -jnp.inf, self.sample_biases[None, None]),
            Linear(kernels, biases[:, None], self.listed.dtype),
        )

    def projections(self, own: OwnColumns) -> tuple[Linear, ...]:
        """Their logits, side by side, stand for those of the vocabulary."""
        return self.listed, self.sample.replace(bias=own.sample_biases), own.source

    def as_copies(self, prediction: Prediction) -> Prediction:
        """Keeps the listed words' logits. To the search, the source's other words are copied."""
        listed, own = self.size, prediction.logits[..., -prediction.copy.shape[-1] :]
        if prediction.logits.shape[-1] != listed + len(self.sample_ranks) + prediction.copy.shape[-1]:
            raise InputError("decoding: fast needs a model whose step gets its logits from word_logits")
        copy = prediction.copy + jnp.exp(own + prediction.log_scale[..., None])
        return prediction._replace(logits=prediction.logits[..., :listed], copy=copy)


def translated(tokens: Array, table: Int[Array, " V"] | None) -> Array:
    """Between ids and ranks. Extended ids are their own ranks."""
    if table is None:
        return tokens
    return jnp.where(tokens < len(table), jnp.take(table, tokens, mode="clip"), tokens)


def shortlist_of(whole: Linear, size: int, order: Array | None) -> Shortlist:
    """An `order` is lowest for the commonest words. Without one, it is read from the `whole` projection."""
    words = whole.kernel.shape[1]
    kept = jnp.arange(words) < max(size // _WORDS_FOR_EACH_KEPT, CONTROL_TOKENS)
    ids = jnp.argsort(jnp.where(kept, -jnp.inf, _rarity(whole) if order is None else order))
    rows, biases = whole.kernel.T[ids].astype(whole.dtype), jnp.asarray(whole.bias)[ids]
    # Each sampled word stands for a run of ranks. The runs grow as the words get rarer.
    edges = np.geomspace(size, words, max(size // _WORDS_FOR_EACH_SAMPLED, 1) + 1)
    edges = np.unique(edges.round().astype(np.int32))
    middles = (edges[:-1] + edges[1:]) // 2
    sample = Linear(rows[middles].T, None, whole.dtype), biases[middles] + np.log(np.diff(edges))
    listed = Linear(fast_projection(rows[:size]), biases[:size], whole.dtype)
    return Shortlist(ids, jnp.argsort(ids), listed, *sample, jnp.asarray(middles), rows, biases)


def _rarity(projection: Linear) -> Float[Array, " V"]:
    """Lowest for the words that the generator writes most: the product of three ranks, none good alone.

    Ids follow counts that include the sources. Training lowers the bias of a word that it doesn't want,
    and pushes its weights away from the usual features, in the direction that the rarer half shows.
    """
    kernel = projection.kernel.astype(jnp.float32)
    size = kernel.shape[1]
    signs = jnp.stack([-jnp.asarray(projection.bias), kernel[:, size // 2 :].mean(1) @ kernel])
    return (signs.argsort().argsort() + 1.0).prod(0) * jnp.arange(1, size + 1)
