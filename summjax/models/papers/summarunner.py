"""SummaRuNNer (Nallapati et al. 2017): each sentence in turn is labelled as in the summary or not."""

from typing import Literal

import flax.linen as nn
import jax
import jax.numpy as jnp
import optax
from jaxtyping import Array, Bool, Float
from pydantic import PositiveInt

from summjax.data.sentence_examples import Oracle
from summjax.kernels.linear import Linear
from summjax.models.linear import Dense, scan_steps
from summjax.models.selector import Selector, SelectorConfig, masked_mean


class SummaRuNNerConfig(SelectorConfig):
    name: Literal["summarunner"] = "summarunner"
    hidden_size: PositiveInt = 200
    position_size: PositiveInt = 50
    segments: PositiveInt = 10


class SummaRuNNer(Selector):
    config: SummaRuNNerConfig

    def setup(self) -> None:
        super().setup()
        config, normal = self.config, nn.initializers.normal(0.1)
        encoded, hidden = 2 * config.sentence_size, config.hidden_size
        self.sentence = Dense((encoded, hidden), self.dtype)
        self.document = Dense((encoded, hidden), self.dtype)
        self.salience = Dense((hidden, hidden), self.dtype, bias_init=None)
        self.redundancy = Dense((hidden, hidden), self.dtype, bias_init=None)
        self.absolute = self.param("absolute", normal, (config.max_sentences, config.position_size))
        self.relative = self.param("relative", normal, (config.segments, config.position_size))
        # One sentence in ten is picked, and the bias starts there.
        self.output = Dense(
            (hidden + 2 * config.position_size, 1), self.dtype, bias_init=nn.initializers.constant(-2.0)
        )

    def losses(
        self, encoded: Float[Array, "B N D"], real: Bool[Array, "B N"], oracle: Oracle
    ) -> Float[Array, " B"]:
        picked = jnp.any(oracle.picks[..., None] == jnp.arange(real.shape[1]), axis=1)
        return masked_mean(optax.sigmoid_binary_cross_entropy(self._logits(encoded, real), picked), real)

    def scores(self, encoded: Float[Array, "B N D"], real: Bool[Array, "B N"]) -> Float[Array, "B N"]:
        return nn.sigmoid(self._logits(encoded, real))

    def _logits(self, encoded: Array, real: Array) -> Float[Array, "B N"]:
        sentences = jnp.tanh(self.sentence()(encoded))
        document = jnp.tanh(self.document()(masked_mean(encoded, real)))
        places = jnp.broadcast_to(jnp.arange(real.shape[1]), real.shape)
        segments = places * self.config.segments // jnp.maximum(real.sum(1, keepdims=True), 1)
        positions = self.absolute.take(places, 0, mode="clip"), self.relative.take(segments, 0, mode="clip")
        salience = jnp.sum(sentences * self.salience()(document)[:, None], axis=-1)
        alone = self.output()(sentences, *positions)[..., 0] + salience
        return scan_steps(_label, self.redundancy(), jnp.zeros_like(document), (sentences, alone), axis=1)[1]


def _label(redundancy: Linear, summary: Array, current: tuple[Array, Array]) -> tuple[Array, Array]:
    """`summary` is the sum of the earlier sentences, each weighted by its probability."""
    sentence, alone = current
    logit = alone - jnp.sum(sentence * redundancy(jnp.tanh(summary)), axis=-1)
    return summary + jax.nn.sigmoid(logit)[:, None] * sentence, logit
