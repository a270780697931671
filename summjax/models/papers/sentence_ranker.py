"""A sentence ranker: SummaRuNNer's encoder, and a linear estimate of each sentence's own ROUGE."""

from typing import Literal

import flax.linen as nn
from jaxtyping import Array, Bool, Float

from summjax.data.sentence_examples import Oracle
from summjax.models.linear import Dense
from summjax.models.selector import Selector, SelectorConfig, masked_mean


class SentenceRankerConfig(SelectorConfig):
    name: Literal["sentence_ranker"] = "sentence_ranker"


class SentenceRanker(Selector):
    config: SentenceRankerConfig

    def setup(self) -> None:
        super().setup()
        # The targets lie near 0.1, and a larger start would drown them.
        self.output = Dense((2 * self.config.sentence_size, 1), self.dtype, nn.initializers.normal(0.01))

    def losses(
        self, encoded: Float[Array, "B N D"], real: Bool[Array, "B N"], oracle: Oracle
    ) -> Float[Array, " B"]:
        own_rouge = oracle.gains[:, :, 0].mean(-1)  # What a sentence adds to an empty summary.
        return masked_mean((self.scores(encoded, real) - own_rouge) ** 2, real)

    def scores(self, encoded: Float[Array, "B N D"], real: Bool[Array, "B N"]) -> Float[Array, "B N"]:
        return self.output()(encoded)[..., 0]
