"""What every model that writes words shares: the teacher-forced loss."""

import functools
from collections.abc import Callable
from typing import ClassVar, NamedTuple, Protocol

import flax.linen as nn
import jax
import jax.numpy as jnp
from jaxtyping import Array, Float, Int, PyTree
from pydantic import PositiveInt

from summjax.data.batches import Batch
from summjax.models.interface import Totals
from summjax.models.linear import Linear
from summjax.models.reader import Reader, ReaderConfig
from summjax.models.real_tokens import on_real_tokens
from summjax.models.sampled_softmax import draw_words, gold_logits, sampled_scores
from summjax.models.softmax import WordScores, word_scores
from summjax.text.vocabulary import PAD, START

SEARCH = "search"
"""The collection of variables through which a search puts its own function in place of the projection."""
_TIED_KERNEL = "tied_kernel"


class Mixture(Protocol):
    """A pytree whose leaves start with [B, T]."""

    def __call__(self, scores: WordScores) -> Array:
        """The gold token's log-probability, from the generator's scores."""


class NoCopying(NamedTuple):
    def __call__(self, scores: WordScores) -> Array:
        return scores.gold - scores.normalizer


_NO_COPYING = NoCopying()


class GeneratorConfig(ReaderConfig):
    sampled_softmax: PositiveInt | None = None

    adjustable: ClassVar = ReaderConfig.adjustable | {"sampled_softmax"}


class Generator(Reader):
    def projection(self) -> Linear:
        """From features to the logits of all words."""
        raise NotImplementedError

    def word_logits(self, features: Float[Array, "B K D"]) -> Float[Array, "B K V"]:
        """For `step`. With `fast`, the logits are only those of a shortlist."""
        return (self.get_variable(SEARCH, "logits") or self.step_projection())(features)

    def step_projection(self) -> Linear:
        """`projection`, in a form that need not suit training."""
        return self.projection()

    def word_loss(
        self,
        projection: Linear,
        features: Float[Array, "B T D"],
        batch: Batch,
        train: bool,
        label_smoothing: float,
        mixture: Mixture = _NO_COPYING,
    ) -> tuple[Float[Array, ""], Totals]:
        """What `__call__` returns, when the logits are `projection(features)`."""
        real = batch.target != PAD
        features, mixture, gold, weights = jax.tree.map(
            lambda leaf: leaf.reshape(real.size, *leaf.shape[2:]),
            (features, mixture, self.known(batch.target), token_weights(batch.target)),
        )
        samples = self.config.sampled_softmax
        score: Callable[..., WordScores]
        if train and samples and samples < self.vocabulary_size:
            sampled, places = draw_words(self.make_rng("dropout"), projection, samples, gold)
            score = functools.partial(sampled_scores, self.vocabulary_size)
            rows = features, gold_logits(projection, features, gold)
            operands = sampled, (rows, mixture), (places, weights)
        else:
            score, operands = word_scores, (projection, (features, mixture), (gold, weights))
        objective, (loss, token_loss) = on_real_tokens(
            functools.partial(_loss, score, label_smoothing), *operands, real.ravel()
        )
        source_tokens = (batch.source != PAD).sum()
        return objective, Totals(real.any(1).sum(), source_tokens, real.sum(), token_loss, {"loss": loss})


class TyingGenerator(Generator):
    """Projects by the layer `words` or, with `tie_embeddings`, by `embedding` and `word_bias`."""

    def projection(self) -> Linear:
        if not self.config.tie_embeddings:
            return self.words()
        return Linear(self.get_variable("params", _TIED_KERNEL, self.embedding.T), self.word_bias, self.dtype)

    @nn.nowrap
    def for_decoding(self, params: PyTree) -> PyTree:
        params = super().for_decoding(params)
        if not self.config.tie_embeddings or _TIED_KERNEL in params:
            return params
        return params | {_TIED_KERNEL: params["embedding"].astype(self.dtype).T}


def previous_tokens(target: Int[Array, "B T"]) -> Int[Array, "B T"]:
    return jnp.pad(target[:, :-1], ((0, 0), (1, 0)), constant_values=START)


def token_weights(target: Int[Array, "B T"]) -> Float[Array, "B T"]:
    """The weights of each example's mean over its real tokens."""
    real = target != PAD
    return real / jnp.maximum(real.sum(1, keepdims=True), 1)


def _loss(
    score: Callable[..., WordScores], smoothing: float, projection: PyTree, inputs: PyTree, labels: PyTree
) -> tuple[Array, PyTree]:
    (rows, mixture), (gold, weights) = inputs, labels
    scores = score(projection, rows, gold)
    losses = smoothed = -mixture(scores)
    if smoothing:
        smoothed = (1 - smoothing) * losses - smoothing * (scores.mean - scores.normalizer)
    return jnp.sum(weights * smoothed), (
        jnp.sum(weights * losses),
        jnp.sum(jnp.where(weights > 0, losses, 0)),
    )
