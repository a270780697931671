"""Additive attention (Bahdanau et al. 2015), with See et al.'s coverage term."""

from typing import Any, NamedTuple, Self

import jax
import jax.numpy as jnp
from jaxtyping import Array, Bool, Float

from summjax.kernels.products import matmul
from summjax.models.linear import Linear

MASKED = -1e9
_LARGEST_ACTIVATION = 43.0  # exp(2 x) must fit in float32. tanh has reached 1 by 9.


class Keys(NamedTuple):
    projected: Float[Array, "B S A"]
    exponentials: Float[Array, "B S A"]

    @classmethod
    def of(cls, projected: Float[Array, "B S A"]) -> Self:
        return cls(projected, _exp_twice(jax.lax.stop_gradient(projected)))


class Memory(NamedTuple):
    """One copy for each example, whatever the number of beams."""

    keys: Keys
    values: Linear  # Attention weights to context: a stack of [S, D] kernels.
    real: Bool[Array, "B S"]


class AdditiveAttention(NamedTuple):
    query: Linear
    score_weights: Float[Array, " A"]
    coverage_weights: Float[Array, " A"] | None

    def __call__(
        self, memory: Memory, state: tuple[Array, ...], coverage: Float[Array, "B K S"] | None
    ) -> tuple[Float[Array, "B K S"], Float[Array, "B K D"]]:
        """The logarithms of the attention weights, and the context."""
        scores = _scores(memory.keys, self.query(*state), self.score_weights, coverage, self.coverage_weights)
        log_weights = masked_log_softmax(scores, memory.real[:, None])
        return log_weights, memory.values(jnp.exp(log_weights))


def masked_log_softmax(scores: Float[Array, "... S"], allowed: Bool[Array, "... S"]) -> Float[Array, "... S"]:
    # The second mask gives a row with nothing allowed no weight at all.
    return jnp.where(allowed, jax.nn.log_softmax(jnp.where(allowed, scores, MASKED)), MASKED)


def _exp_twice(values: Array) -> Array:
    return jnp.exp(2 * jnp.clip(values, -_LARGEST_ACTIVATION, _LARGEST_ACTIVATION))


def _denominators(keys: Keys, query: Array, coverage: Array | None, coverage_weights: Array | None) -> Array:
    """d = 1 + exp(2 x) as [B, K, S, A], where x = key + query + coverage term. Then tanh x = 1 - 2 / d."""
    if coverage is None or coverage_weights is None:
        return 1 + keys.exponentials[:, None] * _exp_twice(query)[:, :, None]  # No exp for each entry.
    return 1 + jnp.exp(
        2 * (keys.projected[:, None] + query[:, :, None] + coverage[..., None] * coverage_weights)
    )


@jax.custom_vjp
def _scores(
    keys: Keys, query: Array, weights: Array, coverage: Array | None, coverage_weights: Array | None
) -> Array:
    """weights . (tanh x - 1): softmax ignores the constant. The gradient makes x again, and stores none."""
    return jnp.sum(-2 * weights / _denominators(keys, query, coverage, coverage_weights), axis=-1)


def _scores_backward(saved: Any, cotangent: Float[Array, "B K S"]) -> tuple[Any, ...]:
    keys, query, weights, coverage, coverage_weights = saved
    fractions = 1 / _denominators(keys, query, coverage, coverage_weights)
    slopes = 4 * fractions * (1 - fractions)

    on_cpu = jax.default_backend() == "cpu"  # An accelerator fuses sums with their terms, but not products.

    def over_source(factors: Array, terms: Array) -> Array:
        if on_cpu:
            return matmul(factors, terms, jnp.float32, "bks,bksa->bka")
        return (factors[..., None] * terms).sum(2)

    def over_width(terms: Array, factors: Array) -> Array:
        return matmul(terms, factors, jnp.float32, "bksa,a->bks") if on_cpu else (terms * factors).sum(-1)

    gradients = (
        keys._replace(projected=(cotangent[..., None] * slopes * weights).sum(1), exponentials=None),
        over_source(cotangent, slopes) * weights,
        -2 * over_source(cotangent, fractions).sum((0, 1)),
    )
    if coverage is None:
        return *gradients, None, None
    return (
        *gradients,
        cotangent * over_width(slopes, weights * coverage_weights),
        over_source(cotangent * coverage, slopes).sum((0, 1)) * weights,
    )


_scores.defvjp(lambda *arguments: (_scores(*arguments), arguments), _scores_backward)
