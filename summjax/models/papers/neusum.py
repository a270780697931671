"""NeuSum (Zhou et al. 2018): at each step a GRU scores every sentence anew, given the earlier picks."""

from typing import ClassVar, Literal, NamedTuple

import flax.linen as nn
import jax
import jax.numpy as jnp
from jaxtyping import Array, Bool, Float
from pydantic import PositiveFloat, PositiveInt

from summjax.base.settings import Fraction
from summjax.data.sentence_examples import NO_PICK, Oracle
from summjax.kernels.linear import Linear
from summjax.kernels.matmuls import varying_like
from summjax.kernels.softmax import masked_log_softmax
from summjax.models.gru import GRU, GRUWeights, gru_step
from summjax.models.linear import Dense
from summjax.models.selector import Selector, SelectorConfig


class NeuSumConfig(SelectorConfig):
    name: Literal["neusum"] = "neusum"
    extractor_size: PositiveInt = 256
    scorer_size: PositiveInt = 256
    sharpness: PositiveFloat = 20.0
    rouge1_share: Fraction = 0.0
    own_share: Fraction = 0.0


class _Extractor(NamedTuple):
    cell: GRUWeights
    query: Linear
    keys: Float[Array, "B N D"]
    score: Float[Array, " D"]

    def advance(self, state: Array, last_pick: Array) -> tuple[Array, Float[Array, "B N"]]:
        state = gru_step(self.cell, state, last_pick)
        return state, jnp.sum(self.score * jnp.tanh(self.query(state)[:, None] + self.keys), axis=-1)


class NeuSum(Selector):
    config: NeuSumConfig
    mean_pooling: ClassVar[bool] = False

    def setup(self) -> None:
        super().setup()
        config, encoded = self.config, 2 * self.config.sentence_size
        self.start = Dense((config.sentence_size, config.extractor_size), self.dtype)
        self.extractor = GRU(encoded, config.extractor_size, self.dtype)
        self.query = Dense((config.extractor_size, config.scorer_size), self.dtype)
        self.keys = Dense((encoded, config.scorer_size), self.dtype, bias_init=None)
        self.score = self.param("score", nn.initializers.glorot_uniform(), (config.scorer_size, 1))

    def losses(
        self, encoded: Float[Array, "B N D"], real: Bool[Array, "B N"], oracle: Oracle
    ) -> Float[Array, " B"]:
        """The divergence of each step's distribution from the one that the ROUGE gains give."""
        extractor, state = self._begin(encoded)
        fed = jnp.take_along_axis(encoded, oracle.picks[:, :-1, None], axis=1, mode="clip")
        fed = jnp.pad(fed, ((0, 0), (1, 0), (0, 0))).swapaxes(0, 1)
        _, logits = jax.lax.scan(extractor.advance, state, fed)  # [K, B, N]

        gains = self._gains(oracle)
        least = jnp.min(gains, -1, keepdims=True, where=real, initial=1)
        spread = jnp.max(gains, -1, keepdims=True, where=real, initial=-1) - least
        scaled = self.config.sharpness * (gains - least) / jnp.where(spread > 0, spread, 1)
        wanted, predicted = (masked_log_softmax(each, real[None]) for each in (scaled, logits))
        divergence = jnp.sum(jnp.exp(wanted) * (wanted - predicted), -1, where=real)
        return jnp.sum(divergence, 0, where=(oracle.picks.T != NO_PICK) & (spread[..., 0] > 0))

    def scores(self, encoded: Float[Array, "B N D"], real: Bool[Array, "B N"]) -> Float[Array, "B N"]:
        """1 for the first pick, 1/2 for the second, and so on, so that any budget can be filled."""
        extractor, state = self._begin(encoded)

        def pick(carry: tuple[Array, ...], score: Array) -> tuple[tuple[Array, ...], None]:
            state, last_pick, scores = carry
            state, logits = extractor.advance(state, last_pick)
            left = real & (scores == 0)
            best = jnp.argmax(jnp.where(left, logits, -jnp.inf), axis=1, keepdims=True)
            scores = jnp.where(left & (jnp.arange(real.shape[1]) == best), score, scores)
            return (state, jnp.take_along_axis(encoded, best[..., None], axis=1)[:, 0], scores), None

        first = varying_like((state, jnp.zeros_like(encoded[:, 0]), jnp.zeros(real.shape)), encoded)
        return jax.lax.scan(pick, first, 1 / jnp.arange(1, real.shape[1] + 1))[0][-1]

    def _gains(self, oracle: Oracle) -> Float[Array, "K B N"]:
        """The oracle's picks are so good that only short sentences add to them, and a model's are not.

        `own_share` offsets that with what each sentence that is still free would score alone.
        """
        share, own = self.config.rouge1_share, self.config.own_share
        gains = jnp.moveaxis(share * oracle.gains[..., 0] + (1 - share) * oracle.gains[..., 1], -1, 0)
        picked = oracle.picks.T[..., None] == jnp.arange(gains.shape[-1])
        free = jnp.cumsum(picked, axis=0) == picked
        return (1 - own) * gains + own * free * gains[0]

    def _begin(self, encoded: Array) -> tuple[_Extractor, Array]:
        extractor = _Extractor(self.extractor(), self.query(), self.keys()(encoded), self.score[:, 0])
        return extractor, jnp.tanh(self.start()(encoded[:, 0, self.config.sentence_size :]))
