"""From a decoder's outputs to the probabilities of the target tokens, which may be generated or copied.

The distribution over the extended vocabulary is never built: only the targets' entries are.
"""

import functools
from typing import Any, NamedTuple, Self

import flax.struct
import jax
import jax.numpy as jnp
from jaxtyping import Array, Float, Int

from summjax.data.batches import Batch, ids_of
from summjax.kernels.linear import Linear
from summjax.kernels.real_tokens import sum_over_tokens
from summjax.kernels.softmax import MASKED, FullSoftmax
from summjax.models.interface import Loss, Totals
from summjax.text.vocabulary import PAD, START, UNKNOWN


class Copy(flax.struct.PyTreeNode):
    """`P(w) = p_gen P_vocab(w) + (1 - p_gen) * the attention on w`: See et al. 2017, equation 9."""

    gate: Float[Array, "B T"]  # The logit of p_gen; if `joint`, less the vocabulary's log-sum-exp.
    log_attention: Float[Array, "B T S"]
    joint: bool = flax.struct.field(pytree_node=False, default=False)


class Decoded(NamedTuple):
    """What a decoder gives for each target token under teacher forcing."""

    features: Float[Array, "B T D"]  # For the projection onto the vocabulary.
    copy: Copy | None = None
    penalties: tuple[tuple[str, float, Float[Array, "B T"]], ...] = ()  # With their names and weights.


class Targets(NamedTuple):
    """All that the target tokens' probabilities depend on, but for the projection."""

    softmax: Any  # Full or sampled.
    copy: Copy | None  # With only the attention on each target.
    only_copied: Array | None  # An OOV word that the source has. Any other is generated as UNKNOWN.

    @classmethod
    def of(cls, decoded: Decoded, batch: Batch, vocabulary_size: int) -> Self:
        target, copy, oov = batch.target, decoded.copy, batch.target >= vocabulary_size
        softmax = FullSoftmax(decoded.features, jnp.where(oov, UNKNOWN, target))
        if copy is None:
            return cls(softmax, None, None)
        matches = (target[:, :, None] == ids_of(batch.source)[:, None]) & (target != PAD)[:, :, None]
        on_target = jax.nn.logsumexp(jnp.where(matches, copy.log_attention, MASKED), axis=-1)
        return cls(softmax, copy.replace(log_attention=on_target), oov & matches.any(-1))

    def log_probs(self, projection: Linear) -> tuple[Array, Array]:
        """Each target's log-probability; and for label smoothing, the mean of the vocabulary's."""
        gold, mean, normalizer = self.softmax.scores(projection)
        if self.copy is None or self.only_copied is None:
            return gold - normalizer, mean - normalizer
        gate = self.copy.gate + normalizer if self.copy.joint else self.copy.gate
        generated = jnp.where(self.only_copied, MASKED, jax.nn.log_sigmoid(gate)) + gold - normalizer
        copied = jax.nn.log_sigmoid(-gate) + self.copy.log_attention
        return jnp.logaddexp(generated, copied), mean - normalizer


def previous_tokens(target: Int[Array, "B T"], start: int = START) -> Int[Array, "B T"]:
    return jnp.pad(target[:, :-1], ((0, 0), (1, 0)), constant_values=start)


def likelihood_loss(
    projection: Linear, targets: Targets, decoded: Decoded, batch: Batch, smoothing: float
) -> Loss:
    """The sum of each example's mean negative log-likelihood and penalties."""
    real = batch.target != PAD
    weights = real / jnp.maximum(real.sum(1, keepdims=True), 1)
    of_tokens = functools.partial(_cross_entropy, smoothing)
    loss, (unsmoothed, token_loss) = sum_over_tokens(of_tokens, projection, (targets, weights), real)
    means = {"loss": unsmoothed}
    if decoded.copy and not decoded.copy.joint:
        means["p_gen"] = jnp.sum(weights * jax.nn.sigmoid(decoded.copy.gate))
    for name, weight, penalty in decoded.penalties:
        means[name] = jnp.sum(weights * penalty)
        loss += weight * means[name]
    return loss, Totals(real.any(1).sum(), (ids_of(batch.source) != PAD).sum(), real.sum(), token_loss, means)


def _cross_entropy(smoothing: float, projection: Linear, tokens: tuple[Targets, Array]) -> tuple[Array, Any]:
    (gold, mean), weights = tokens[0].log_probs(projection), tokens[1]
    smoothed = (1 - smoothing) * gold + smoothing * mean if smoothing else gold
    return -jnp.sum(weights * smoothed), (-jnp.sum(weights * gold), -jnp.sum(gold, where=weights > 0))
