"""What a search finds, and how it is scored."""

from typing import Any, NamedTuple, Self

import jax
import jax.numpy as jnp
from jaxtyping import Array, Bool, Float, Int

from summjax.base.search_config import SearchConfig


class Sequences(NamedTuple):
    """What a hypothesis has emitted. Entries past its length mean nothing."""

    tokens: Int[Array, "B K T"]
    positions: Int[Array, "B K T"]
    """The most attended source position that holds the token or, if none does, the most attended of all."""
    attention: Float[Array, "B K T S"] | None = None
    p_gen: Float[Array, "B K T"] | None = None
    copy_share: Float[Array, "B K T"] | None = None
    """The part of the token's probability that is owed to copying."""


class Hypotheses(NamedTuple):
    """Best first; by See's rules, those that were cut come last. An unused place scores minus infinity."""

    trail: Sequences
    lengths: Int[Array, "B K"]
    scores: Float[Array, "B K"]
    ended: Bool[Array, "B K"]
    features: Float[Array, "B K 4"] | None = None
    """With feature weights: what one unit of each weight adds to the score."""

    def joined(self, other: Self) -> Self:
        return jax.tree.map(lambda *leaves: jnp.concatenate(leaves, axis=1), self, other)

    def row(self, index: int) -> "Hypotheses":
        """One example's, from arrays on the host."""
        leaves: list[Any] = [leaf if leaf is None else leaf[index] for leaf in (*self.trail, *self[1:])]
        return Hypotheses(Sequences(*leaves[: len(self.trail)]), *leaves[len(self.trail) :])


def score(
    log_probs: Float[Array, "B K"],
    lengths: Int[Array, "B 1"],
    attended: Float[Array, "B K S"],
    real: Bool[Array, "B S"],
    config: SearchConfig,
) -> Float[Array, "B K"]:
    scores = log_probs / length_penalty(lengths, config)
    if config.coverage_penalty == "none":
        return scores
    if config.coverage_penalty == "gnmt":  # Wu et al. 2016
        terms = jnp.log(jnp.clip(attended, jnp.finfo(jnp.float32).tiny, 1))
    else:  # Gehrmann et al. 2018
        terms = 1 - jnp.maximum(attended, 1)
    return scores + config.beta * jnp.where(real[:, None], terms, 0).sum(-1)


def length_penalty(length: Array | int, config: SearchConfig) -> Array | float:
    match config.length_penalty:
        case "none":
            return 1.0
        case "average":
            return length
        case "average_with_start":
            return length + 1
        case "gnmt":
            return ((5 + length) / 6) ** config.alpha
        case "power":
            return length**config.alpha
