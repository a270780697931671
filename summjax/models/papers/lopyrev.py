"""Lopyrev 2015: stacked LSTMs with dot-product attention, which is not fed back."""

import functools
import math
from typing import ClassVar, Literal, NamedTuple, Self

import flax.linen as nn
import jax
import jax.numpy as jnp
from jaxtyping import Array, Bool, Float, Int, PyTree
from pydantic import PositiveInt, model_validator

from summjax.base.settings import Fraction
from summjax.data.batches import Batch
from summjax.kernels.linear import Linear
from summjax.kernels.lstm import LSTMState, gates_shape, stacked_lstm, stacked_lstm_step
from summjax.kernels.matmuls import varying_like
from summjax.kernels.softmax import masked_log_softmax
from summjax.models.config import LayerCount, Seq2SeqConfig
from summjax.models.generator import Decoded, previous_tokens
from summjax.models.interface import Prediction
from summjax.models.linear import Dense
from summjax.models.seq2seq import Seq2Seq
from summjax.text.vocabulary import PAD, START

State = tuple[LSTMState, ...]


class LopyrevConfig(Seq2SeqConfig):
    name: str = "lopyrev"
    embedding_size: PositiveInt = 600
    layers: LayerCount = 4
    hidden_size: PositiveInt = 600
    attention: Literal["simple", "complex"] = "simple"
    attention_size: PositiveInt = 50
    scheduled_sampling: Fraction = 0.1

    adjustable: ClassVar = Seq2SeqConfig.adjustable | {"scheduled_sampling"}

    @model_validator(mode="after")
    def _check_split(self) -> Self:
        if self.attention == "simple" and self.attention_size >= self.hidden_size:
            raise ValueError(f"simple attention needs attention_size below hidden_size {self.hidden_size}")
        return self


class DotProductMemory(NamedTuple):
    keys: Linear
    values: Linear
    real: Bool[Array, "B S"]


class Lopyrev(Seq2Seq):
    config: LopyrevConfig

    def setup(self) -> None:
        config, size = self.config, self.config.hidden_size
        self.add_embedding()
        shapes = [
            gates_shape(inputs, size) for inputs in [config.embedding_size] + [size] * (config.layers - 1)
        ]
        self.encoder = [Dense(shape, self.dtype, config.initializers().recurrent) for shape in shapes]
        self.decoder = [Dense(shape, self.dtype, config.initializers().recurrent) for shape in shapes]
        self.add_output(2 * (size - config.attention_size if config.attention == "simple" else size))

    @nn.nowrap
    def with_word_counts(self, params: PyTree, counts: Int[Array, " V"]) -> PyTree:
        bias = jax.nn.log_softmax(jnp.log1p(counts.astype(jnp.float32)))  # One more each: none is ruled out.
        if self.config.tie_embeddings:
            return params | {"word_bias": bias}
        return params | {"words": params["words"] | {"bias": bias}}

    def encode(
        self, source: Int[Array, "B S"], examples: Array | None = None
    ) -> tuple[DotProductMemory, State]:
        real, drop = source != PAD, functools.partial(self.drop, examples=examples)
        outputs, finals = stacked_lstm(
            [layer() for layer in self.encoder], self.read(source, examples), real, drop
        )
        keys, values = self._split(outputs)
        memory = DotProductMemory(
            Linear(keys.mT, dtype=self.dtype), Linear(drop(values), dtype=self.dtype), real
        )
        return memory, jax.tree.map(lambda leaf: leaf[:, None], finals)

    def step(
        self, memory: DotProductMemory, state: State, tokens: Int[Array, "B K"]
    ) -> tuple[Prediction, State]:
        state = stacked_lstm_step([layer() for layer in self.decoder], state, self.read(tokens))
        features, attention = self._attend(memory, state[-1].hidden)
        return Prediction.without_copying(self.word_logits(features), attention), state

    def teacher_force(self, batch: Batch, examples: Array | None) -> Decoded:
        memory, state = self.encode(batch.source, examples)
        tokens = previous_tokens(batch.target)
        if examples is not None and self.config.scheduled_sampling:
            tokens = self.sampled_inputs(*jax.lax.stop_gradient((memory, state)), batch)
        outputs, _ = stacked_lstm(
            [layer() for layer in self.decoder],
            self.read(tokens, examples),
            batch.target != PAD,
            functools.partial(self.drop, examples=examples),
            jax.tree.map(lambda leaf: leaf[:, 0], state),
        )
        return Decoded(self._attend(memory, outputs, examples)[0])

    def sampled_inputs(self, memory: DotProductMemory, state: State, batch: Batch) -> Int[Array, "B T"]:
        """The decoder's inputs, of which some are the model's own samples (Bengio et al. 2015).

        They are drawn in a pass of their own, so that the pass with gradients has only LSTMs in its loops.
        """
        key, rate = self.make_rng("dropout"), self.config.scheduled_sampling
        coins, quantiles = jax.vmap(
            lambda example: jax.random.uniform(jax.random.fold_in(key, example), (2, batch.target.shape[1])),
            out_axes=2,
        )(batch.example)
        read_later = jnp.pad(batch.target[:, 1:] != PAD, ((0, 0), (0, 1)))
        fixed = jax.lax.stop_gradient([*(layer() for layer in self.decoder), self.projection()])
        *layers, projection = (linear.in_compute_type() for linear in fixed)

        def advance(model: Self, carry: tuple[State, Array], current: tuple[Array, ...]) -> PyTree:
            state, tokens = carry
            state = stacked_lstm_step(layers, state, jax.lax.stop_gradient(model.read(tokens[:, None])))
            features = jax.lax.stop_gradient(model._attend(memory, state[-1].hidden)[0][:, 0])
            return (state, _replace_by_samples(projection, features, rate, *current)), tokens

        first = varying_like(jnp.full_like(batch.target[:, 0], START), batch.target)
        scan = nn.scan(advance, variable_broadcast="params", split_rngs={"params": False})
        return scan(self, (state, first), (batch.target.T, (coins < rate) & read_later.T, quantiles))[1].T

    def _attend(
        self, memory: DotProductMemory, outputs: Array, examples: Array | None = None
    ) -> tuple[Array, Array]:
        query, content = self._split(outputs)
        attention = jnp.exp(masked_log_softmax(memory.keys(query), memory.real[:, None]))
        return self.features(content, memory.values(attention), examples=examples), attention

    def _split(self, outputs: Array) -> tuple[Array, Array]:
        """The units that decide where to attend, and those that carry content."""
        if self.config.attention == "complex":
            return outputs, outputs
        return outputs[..., : self.config.attention_size], outputs[..., self.config.attention_size :]


def _replace_by_samples(
    projection: Linear,
    features: Float[Array, "B D"],
    rate: float,
    tokens: Array,
    chosen: Array,
    quantiles: Array,
) -> Int[Array, " B"]:
    """Only the `chosen` rows are projected, a group at a time."""
    group = 8 * math.ceil(rate * len(tokens) / 8)

    def draw(carry: tuple[Array, Array]) -> tuple[Array, Array]:
        tokens, waiting = carry
        (rows,) = jnp.nonzero(waiting, size=group, fill_value=len(tokens))
        cumulative = jnp.cumsum(jax.nn.softmax(projection(features[rows])), axis=-1)
        words = jnp.sum(cumulative < quantiles[rows, None] * cumulative[:, -1:], axis=-1)
        return tokens.at[rows].set(words, mode="drop"), waiting.at[rows].set(False, mode="drop")

    return jax.lax.while_loop(lambda carry: carry[1].any(), draw, (tokens, chosen))[0]
