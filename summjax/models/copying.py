"""The loss of a model that may copy source words (See et al. 2017, equations 6 and 9)."""

from typing import NamedTuple, Self

import jax
import jax.numpy as jnp
from jaxtyping import Array, Float

from summjax.data.batches import Batch
from summjax.models.attention import MASKED
from summjax.models.softmax import WordScores
from summjax.text.vocabulary import PAD


class CopyMixture(NamedTuple):
    log_generate: Float[Array, "B T"]
    copied: Float[Array, "B T"]

    @classmethod
    def of(
        cls,
        log_generate: Float[Array, "B T"],
        log_copy: Float[Array, "B T"],
        log_attention: Float[Array, "B T S"],
        batch: Batch,
        vocabulary_size: int,
    ) -> Self:
        matches = (batch.target[:, :, None] == batch.source[:, None]) & (batch.target != PAD)[:, :, None]
        copied = log_copy + jax.nn.logsumexp(jnp.where(matches, log_attention, MASKED), axis=-1)
        # An unknown word that the source has can only be copied. Any other is generated as UNKNOWN.
        only_copied = (batch.target >= vocabulary_size) & matches.any(-1)
        return cls(jnp.where(only_copied, MASKED, log_generate), copied)

    def __call__(self, scores: WordScores) -> Array:
        return jnp.logaddexp(self.log_generate + scores.gold - scores.normalizer, self.copied)
