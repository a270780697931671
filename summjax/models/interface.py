"""What every model is, and what it returns.

Axes: B examples, K beams, S source positions, T target positions, V vocabulary, D width.
`examples` holds the examples' numbers, which dropout follows. It is given only in training.
"""

import functools
from typing import Any, NamedTuple, Self

import flax.linen as nn
import jax
import jax.numpy as jnp
from jax.typing import DTypeLike
from jaxtyping import Array, Float, Int, PyTree

from summjax.base.choices import Kernels
from summjax.data.batches import Batch
from summjax.devices.target import on_any_platform, using_kernels
from summjax.kernels.dropout import dropout, example_mask
from summjax.kernels.indexing import look_up
from summjax.kernels.softmax import log_normalizer
from summjax.models.config import ModelConfig
from summjax.text.vocabulary import UNKNOWN


class Prediction(NamedTuple):
    """The next token: `P(w) = exp(logits[w] + log_scale) + sum of copy[i] where source[i] = w`."""

    logits: Float[Array, "B K V"]
    log_scale: Float[Array, "B K"]
    copy: Float[Array, "B K S"]
    attention: Float[Array, "B K S"]

    @classmethod
    def without_copying(cls, logits: Float[Array, "B K V"], attention: Float[Array, "B K S"]) -> Self:
        return cls(logits, -log_normalizer(logits), jnp.zeros_like(attention), attention)

    @classmethod
    def with_copying(
        cls, logits: Float[Array, "B K V"], gate: Float[Array, "B K"], log_attention: Float[Array, "B K S"]
    ) -> Self:
        """`gate` is the logit of p_gen."""
        copy = jnp.exp(nn.log_sigmoid(-gate)[..., None] + log_attention)
        return cls(logits, nn.log_sigmoid(gate) - log_normalizer(logits), copy, jnp.exp(log_attention))


class Totals(NamedTuple):
    """Sums, so that batches and devices combine exactly."""

    examples: Any
    source_tokens: Any
    target_tokens: Any
    token_loss: Any  # Negative log-likelihood, summed over tokens.
    per_example: dict[str, Any]  # Each example's mean over its tokens, summed. Always has "loss".


Loss = tuple[Float[Array, ""], Totals]  # Summed over the examples.


class Model(nn.Module):
    """Called with a `Batch`, it gives its usual `Loss`."""

    config: ModelConfig
    vocabulary_size: int
    dtype: DTypeLike = jnp.float32  # Of matmuls' operands. Parameters, states, softmax and loss stay float32.
    kernels: Kernels = "auto"

    def drop(self, values: Array, examples: Int[Array, " B"] | None, rate: float | None = None) -> Array:
        rate = self.config.dropout if rate is None else rate
        if examples is None or not rate:
            return values
        return dropout(self.make_rng("dropout"), examples, rate, values)

    def embed(self, table: Array, ids: Array, examples: Array | None, word_dropout: float) -> Array:
        """Extended ids read as UNKNOWN, and so do the words that word dropout hides."""
        hidden = ids >= len(table)
        if examples is not None and word_dropout:
            hidden |= example_mask(self.make_rng("dropout"), examples, word_dropout, ids.shape[1:])
        return look_up(table, jnp.where(hidden, UNKNOWN, ids))

    @nn.nowrap
    def apply(self, *arguments: Any, **options: Any) -> Any:
        run = functools.partial(super().apply, *arguments, **options)
        with using_kernels(self.kernels):  # What other methods return may be laid out for one platform.
            return run() if options.get("method") else on_any_platform(run)

    @nn.nowrap
    def example_batch(self) -> Batch:
        ids = jnp.ones((1, 1), jnp.int32)
        return Batch(ids, ids, ids[0])

    @nn.nowrap
    def initial_params(self, seed: int = 0) -> PyTree:
        key = jax.random.key(seed, impl="rbg")  # Threefry needs scratch memory of three times the result.
        with using_kernels("plain"):
            return self.init(key, self.example_batch())["params"]

    @nn.nowrap
    def with_word_counts(self, params: PyTree, counts: Int[Array, " V"]) -> PyTree:
        """A fresh run's parameters, given how often the training set has each id. Pure and jittable."""
        return params

    @nn.nowrap
    def after_epoch(self, params: PyTree) -> PyTree:
        """The parameters with which the next epoch starts. Pure and jittable."""
        return params
