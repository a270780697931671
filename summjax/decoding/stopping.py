"""When a hypothesis ends, and when an example is done: by See et al.'s rules, or by those of transformers.

Either way an example also stops as soon as no live beam can win.
"""

import dataclasses
from typing import Any, ClassVar, NamedTuple, Self

import jax.numpy as jnp
from jaxtyping import Array, Bool, Float, Int

from summjax.base.search_config import SearchConfig
from summjax.decoding.hypotheses import Hypotheses, length_penalty
from summjax.text.vocabulary import PAD, START, STOP


class Limits(NamedTuple):
    """A config's lengths, counting a `first_token`."""

    least: Any
    most: Any
    steps: Any

    @classmethod
    def of(cls, config: SearchConfig) -> Self:
        forced = int(config.first_token is not None)
        least = config.max_length if config.fixed_length else config.min_length
        return cls(least + forced, config.max_length + forced, config.steps + forced)


@dataclasses.dataclass(frozen=True)
class SeeRules:
    """EOS must be among a step's top K continuations, and an example is done once K hypotheses have ended."""

    config: SearchConfig
    limits: Limits
    largest_reward: Array | None
    """The most that one token can add to a log-probability."""

    never_continuing: ClassVar[tuple[int, ...]] = (PAD, START, STOP)

    def counts(self, endings: Float[Array, "B K"], live: Float[Array, "B N"]) -> Bool[Array, "B K"]:
        """Whether each beam's EOS ranks high enough, beside the continuations that stay `live`."""
        return endings >= live.min(1, keepdims=True)  # Not a slice, with which XLA's top_k would be a sort.

    def priorities(self, finished: Hypotheses, new: Hypotheses, endings: Array) -> Array:
        """For the places of the finished set: first come, first served."""
        return jnp.concatenate([jnp.where(finished.ended, jnp.inf, -jnp.inf), endings], axis=1)

    def done(
        self, finished: Hypotheses, best_live: Float[Array, "B 1"], length: Int[Array, "B 1"]
    ) -> Bool[Array, "B 1"]:
        unbeatable = (finished.scores >= self._ceiling(best_live, length)).sum(1, keepdims=True)
        return self._enough(finished, best_live, length) | (unbeatable >= self.config.n_best)

    def cut_scores(self, scores: Array, done: Array) -> Array:
        """Those of the beams that were still live at the end."""
        return scores

    def ranking(self, hypotheses: Hypotheses) -> Int[Array, "B N"]:
        """Best first, but those that were cut come last."""
        return jnp.lexsort((-hypotheses.scores, ~hypotheses.ended))

    def _enough(self, finished: Hypotheses, best_live: Array, length: Array) -> Array:
        return finished.ended.all(1, keepdims=True)

    def _ceiling(self, best_live: Array, length: Array) -> Array:
        """The most that a live beam can still score. Coverage penalties are never positive."""
        if self.largest_reward is None:  # Log-probabilities only fall, and the length penalty only grows.
            return best_live / length_penalty(self.limits.steps, self.config)
        lengths = jnp.minimum(jnp.arange(Limits.of(self.config).most + 1)[None], self.limits.most)
        lengths = jnp.maximum(lengths, length)
        hopes = best_live + self.largest_reward * (lengths - length)
        return (hopes / length_penalty(lengths + 1, self.config)).max(1, keepdims=True)


class TransformersRules(SeeRules):
    """Where that library decides otherwise, so that its models write the same text."""

    never_continuing = (STOP,)

    def counts(self, endings: Array, live: Array) -> Array:
        rivals = jnp.concatenate([endings, live], axis=1)  # The other endings too.
        return (rivals[:, None] > endings[..., None]).sum(-1) < live.shape[1]

    def priorities(self, finished: Hypotheses, new: Hypotheses, endings: Array) -> Array:
        return jnp.concatenate([finished.scores, new.scores], axis=1)

    def done(self, finished: Hypotheses, best_live: Array, length: Array) -> Array:
        # Beams that reach the limit in this step still compete.
        return super().done(finished, best_live, length) & (length < self.limits.steps)

    def cut_scores(self, scores: Array, done: Array) -> Array:
        return jnp.where(done | (self.limits.steps > self.limits.most), -jnp.inf, scores)

    def ranking(self, hypotheses: Hypotheses) -> Array:
        return jnp.argsort(-hypotheses.scores)

    def _enough(self, finished: Hypotheses, best_live: Array, length: Array) -> Array:
        full, config = super()._enough(finished, best_live, length), self.config
        if config.early_stopping is True or config.beam_size == 1:
            return full
        never = config.early_stopping == "never"
        hope = self._ceiling(best_live, length) if never else best_live / length_penalty(length, config)
        return full & (hope <= finished.scores.min(1, keepdims=True))


BEAM_RULES = {"see": SeeRules, "transformers": TransformersRules}
