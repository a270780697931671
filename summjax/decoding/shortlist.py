"""`fast`: a model's projection onto the words that it often writes, and onto each example's own source.

The other words keep their share of the softmax, estimated from a sample. Without that, every listed word
would gain on copying. No example sees the words of another, so batch mates don't matter.
"""

import functools
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float, Int, PyTree

from summjax.base.errors import InputError
from summjax.decoding.candidates import SourceWords
from summjax.kernels.int8 import Int8, int8_pays
from summjax.kernels.layout import Rows
from summjax.models import Model, Prediction
from summjax.models.linear import Linear
from summjax.text.vocabulary import CONTROL_TOKENS

_WORDS_FOR_EACH_SAMPLED = 16
_WORDS_FOR_EACH_KEPT = 8
_NARROWEST_FOR_INT8 = 256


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
        in_source = (words.ids[..., None] == self.sample_ranks).any(1, keepdims=True)
        unlisted = words.eligible & (words.ids >= self.size)
        biases = jnp.where(unlisted, jnp.take(self.biases, words.ids, fill_value=-jnp.inf), -jnp.inf)
        kernels = jnp.take(self.rows, words.ids, axis=0, mode="clip").mT
        return OwnColumns(
            jnp.where(in_source, -jnp.inf, self.sample_biases),
            Linear(kernels, biases[:, None], self.listed.dtype),
        )

    def logits(self, own: OwnColumns, features: Float[Array, "B K D"]) -> Float[Array, "B K N"]:
        parts = self.listed, self.sample.replace(bias=own.sample_biases), own.source
        return jnp.concatenate([part(features) for part in parts], axis=-1)

    def as_copies(self, prediction: Prediction) -> Prediction:
        """From `logits` to those of the listed words. To the search, the source's others are copied."""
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


def fast_weights(
    model: Model, params: PyTree, size: int, order: Int[np.ndarray, " V"] | None = None
) -> tuple[PyTree, Shortlist | None]:
    """What a fast search reads, from `for_decoding`'s parameters. A `size` of 0 stands for all words.

    An `order` is lowest for the commonest words. Without one, it is read from the weights.
    """
    size = size and max(size, CONTROL_TOKENS)
    shortlist = _shortlist(model, params, size, order) if 0 < size < model.vocabulary_size else None
    return model.for_fast_decoding(params), shortlist


@functools.partial(jax.jit, static_argnums=(0, 2))
def _shortlist(model: Model, params: PyTree, size: int, order: Array | None) -> Shortlist:
    whole: Any = model.apply({"params": params}, method="projection")
    kept = jnp.arange(model.vocabulary_size) < max(size // _WORDS_FOR_EACH_KEPT, CONTROL_TOKENS)
    ids = jnp.argsort(jnp.where(kept, -jnp.inf, _rarity(whole) if order is None else order))
    rows, biases = whole.kernel.T[ids].astype(whole.dtype), whole.bias[ids]
    # Each sampled word stands for a run of ranks. The runs grow as the words get rarer.
    edges = np.geomspace(size, model.vocabulary_size, max(size // _WORDS_FOR_EACH_SAMPLED, 1) + 1)
    edges = np.unique(edges.round().astype(np.int32))
    middles = (edges[:-1] + edges[1:]) // 2
    sample = Linear(rows[middles].T, None, whole.dtype), biases[middles] + np.log(np.diff(edges))
    in_int8 = int8_pays(whole.dtype, many_rows=True) and rows.shape[1] >= _NARROWEST_FOR_INT8
    kernel: Any = Int8.of(rows[:size]) if in_int8 else Rows(rows[:size])
    listed = Linear(kernel, biases[:size], whole.dtype)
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
