"""The best continuations of an example's beams, found without building the extended distribution.

Source words are scored one by one, and the others come from the generator's best K. Copying only adds
probability to source words, so one that takes a place among those K would also have beaten the word that it
displaces. Feature weights may be negative; with them, source words are kept out of the generator's list.
"""

from typing import Literal, NamedTuple, Self

import jax
import jax.numpy as jnp
from jaxtyping import Array, Bool, Float, Int

from summjax.decoding.recombination import best_entries
from summjax.kernels.indexing import read_now
from summjax.models.interface import Prediction
from summjax.text.vocabulary import STOP, UNKNOWN

_LEAST_ATTENTION = 1e-20


class SourceWords(NamedTuple):
    ids: Int[Array, "B S"]
    first: Int[Array, "B S"]  # Where each position's word first appears. It counts only there.
    eligible: Bool[Array, "B S"]

    @classmethod
    def of(cls, ids: Int[Array, "B S"], allowed: Bool[Array, "B S"]) -> Self:
        first = (ids[:, :, None] == ids[:, None]).argmax(-1)
        return cls(ids, first, allowed & (first == jnp.arange(ids.shape[1])[None]))

    def collect(self, values: Float[Array, "B K S"], how: Literal["add", "max"]) -> Float[Array, "B K S"]:
        """Brings the values of each word's positions together at its first."""
        examples, beams, _ = jnp.indices(values.shape, sparse=True)
        return getattr(jnp.zeros_like(values).at[examples, beams, self.first[:, None]], how)(values)


class Choices(NamedTuple):
    """What each beam may emit at this step, and at what reward."""

    not_generated: Int[Array, "B M"] | None
    """Allowed only as source words. None stands for all words."""
    blocked: Int[Array, "B K N"]
    rewards: Float[Array, "B K S"] | None = None
    """Added to the log-probability of the source word that first stands there."""
    groups: Int[Array, "B K"] | None = None
    """Of the beams in a group, only the best may continue with any one word."""


class Continuations(NamedTuple):
    scores: Float[Array, "B K"]
    parents: Int[Array, "B K"]
    tokens: Int[Array, "B K"]


def best_continuations(
    prediction: Prediction,
    scores: Float[Array, "B K"],
    source: SourceWords | None,
    choices: Choices,
    count: int,
) -> tuple[Continuations, Float[Array, "B K"]]:
    """The `count` best, best first, of beams that have `scores` so far; and each beam's score if it ends.

    `source` may be None if being a source word changes neither a word's score nor whether it is allowed.
    """
    logits, scale, blocked = prediction.logits, prediction.log_scale, choices.blocked
    endings = read_now(scores + (logits[..., STOP] + scale))
    if source is None:
        return _best_generated(prediction, scores, choices, blocked, endings[..., None], count), endings

    source_ids = jnp.broadcast_to(source.ids[:, None], prediction.copy.shape)
    generated = jnp.take_along_axis(logits, source_ids, axis=-1, mode="fill", fill_value=-jnp.inf)
    copied, mixed = source.collect(prediction.copy, "add"), generated + scale[..., None]
    mixed = jnp.where(copied > 0, jnp.log(jnp.exp(mixed) + copied), mixed)
    mixed = mixed if choices.rewards is None else mixed + choices.rewards
    mixed = jnp.where(source.eligible[:, None] & ~_among(source_ids, blocked), mixed, -jnp.inf)
    best, parents, positions = best_entries(mixed, scores, choices.groups, count)
    from_source = Continuations(best, parents, jnp.take_along_axis(source.ids, positions, axis=1))
    if choices.not_generated is None:
        return from_source, endings

    hidden = blocked if choices.rewards is None else jnp.concatenate([blocked, source_ids], -1)
    reads = (endings + best.max(1, keepdims=True))[..., None]
    best, parents, tokens = _best_generated(prediction, scores, choices, hidden, reads, count)
    others = Continuations(jnp.where(_among(tokens, source.ids), -jnp.inf, best), parents, tokens)

    both = jax.tree.map(lambda *lists: jnp.concatenate(lists, axis=1), others, from_source)
    _, chosen = jax.lax.top_k(both.scores, count)
    return jax.tree.map(lambda values: jnp.take_along_axis(values, chosen, axis=1), both), endings


def _best_generated(
    prediction: Prediction,
    scores: Array,
    choices: Choices,
    hidden: Array,
    reads: Float[Array, "B K 1"],
    count: int,
) -> Continuations:
    """Masking depends on all other `reads` of the logits, so it comes last and XLA does it in place."""
    if (banned := choices.not_generated) is not None:
        banned = jnp.broadcast_to(banned[:, None], (*scores.shape, banned.shape[1]))
        hidden = jnp.concatenate([banned, hidden], -1)
    examples, beams, _ = jnp.indices(hidden.shape, sparse=True)
    logits = prediction.logits.at[examples, beams, hidden].set(jnp.minimum(reads, -jnp.inf), mode="drop")
    return Continuations(*best_entries(logits, scores + prediction.log_scale, choices.groups, count))


def share_unknown(prediction: Prediction, unknown: Bool[Array, "B S"]) -> Prediction:
    """Divides the probability of UNKNOWN among the source words that it stands for, by their attention."""
    shares = jnp.where(unknown[:, None], jnp.maximum(prediction.attention, _LEAST_ATTENTION), 0)
    shares /= jnp.maximum(shares.sum(-1, keepdims=True), _LEAST_ATTENTION)
    probability = jnp.exp(prediction.logits[..., UNKNOWN] + prediction.log_scale)
    return prediction._replace(copy=prediction.copy + probability[..., None] * shares)


def token_at(history: Int[Array, "B K T"], place: Int[Array, "B 1"]) -> Int[Array, "B K"]:
    return jnp.take_along_axis(history, place[..., None], axis=-1, mode="clip")[..., 0]


def _among(ids: Array, others: Array) -> Array:
    return (ids[..., None, :] == others[..., None]).any(-2)
