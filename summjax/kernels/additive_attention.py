"""Additive attention (Bahdanau et al. 2015), with See et al.'s coverage term. A is its hidden width."""

import functools
from typing import Any, NamedTuple, Self

import jax
import jax.numpy as jnp
from jax.typing import DTypeLike
from jaxtyping import Array, Bool, Float

from summjax.devices.target import target
from summjax.kernels.linear import Linear
from summjax.kernels.matmuls import matmul
from summjax.kernels.softmax import masked_log_softmax

_LARGEST_ACTIVATION = 43.0  # exp(2 x) must fit in float32. tanh has reached 1 by 9.


class Memory(NamedTuple):
    """What is attended to: one copy for each example, whatever the number of beams."""

    keys: Float[Array, "B S A"]
    exponentials: Float[Array, "B S A"] | None  # exp(2 keys), which spare a CPU an exp for each entry.
    values: Linear  # Attention weights to context: a stack of [S, D] kernels.
    real: Bool[Array, "B S"]

    @classmethod
    def of(
        cls,
        keys: Float[Array, "B S A"],
        values: Float[Array, "B S D"],
        real: Bool[Array, "B S"],
        dtype: DTypeLike,
    ) -> Self:
        exponentials = _exp_twice(jax.lax.stop_gradient(keys)) if target().cpu else None
        return cls(keys, exponentials, Linear(values, dtype=dtype), real)


def additive_attention(
    memory: Memory,
    query: Float[Array, "B K A"],
    weights: Float[Array, " A"],
    coverage: Float[Array, "B K S"] | None = None,
    coverage_weights: Float[Array, " A"] | None = None,
) -> tuple[Float[Array, "B K S"], Float[Array, "B K D"]]:
    """The log-softmax of `weights . tanh(key + query + coverage * coverage_weights)`, and the context."""
    terms = _Terms(memory.keys, memory.exponentials, query, coverage, coverage_weights)
    if target().plain:
        scores = jnp.sum(weights * jnp.tanh(terms.summed()), axis=-1)
    else:
        scores = _scores(target().cpu, terms, weights)
    log_attention = masked_log_softmax(scores, memory.real[:, None])
    return log_attention, memory.values(jnp.exp(log_attention))


class _Terms(NamedTuple):
    keys: Any
    exponentials: Any
    query: Any
    coverage: Any
    coverage_weights: Any

    def summed(self) -> Float[Array, "B K S A"]:
        total = self.keys[:, None] + self.query[:, :, None]
        return total if self.coverage is None else total + self.coverage[..., None] * self.coverage_weights

    def denominators(self) -> Float[Array, "B K S A"]:
        """d = 1 + exp(2 x), for their sum x. Then tanh x = 1 - 2 / d."""
        if self.exponentials is None or self.coverage is not None:
            return 1 + jnp.exp(2 * self.summed())
        return 1 + self.exponentials[:, None] * _exp_twice(self.query)[:, :, None]


def _exp_twice(values: Array) -> Array:
    return jnp.exp(2 * jnp.clip(values, -_LARGEST_ACTIVATION, _LARGEST_ACTIVATION))


@functools.partial(jax.custom_vjp, nondiff_argnums=(0,))
def _scores(cpu: bool, terms: _Terms, weights: Array) -> Array:
    """weights . (tanh x - 1): softmax ignores the constant. The gradient makes x again, and stores none."""
    return jnp.sum(-2 * weights / terms.denominators(), axis=-1)


def _scores_backward(cpu: bool, saved: tuple[_Terms, Array], cotangent: Float[Array, "B K S"]) -> Any:
    terms, weights = saved
    fractions = 1 / terms.denominators()
    slopes = 4 * fractions * (1 - fractions)

    # An accelerator fuses sums with their terms, but not matmuls.
    def over_source(factors: Array, values: Array) -> Array:
        if cpu:
            return matmul(factors, values, jnp.float32, "bks,bksa->bka")
        return (factors[..., None] * values).sum(2)

    def over_width(values: Array, factors: Array) -> Array:
        return matmul(values, factors, jnp.float32, "bksa,a->bks") if cpu else (values * factors).sum(-1)

    of_keys = (cotangent[..., None] * slopes * weights).sum(1)
    of_terms = _Terms(of_keys, None, over_source(cotangent, slopes) * weights, None, None)
    if terms.coverage is not None:
        of_terms = of_terms._replace(
            coverage=cotangent * over_width(slopes, weights * terms.coverage_weights),
            coverage_weights=over_source(cotangent * terms.coverage, slopes).sum((0, 1)) * weights,
        )
    return of_terms, -2 * over_source(cotangent, fractions).sum((0, 1))


_scores.defvjp(lambda cpu, *arguments: (_scores(cpu, *arguments), arguments), _scores_backward)
