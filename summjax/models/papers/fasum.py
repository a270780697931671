"""FASum (Zhu et al., March 2020): a Transformer whose decoder also attends to a graph of facts."""

import functools
from typing import Any, ClassVar, NamedTuple

import flax.linen as nn
import jax.numpy as jnp
from jaxtyping import Array, Bool, Float, Int
from pydantic import Field, PositiveInt

from summjax.base.settings import Fraction
from summjax.data.batches import Batch, Structured, ids_of
from summjax.kernels.attention import KeysValues, attend_to_stored
from summjax.kernels.matmuls import matmul
from summjax.kernels.softmax import masked_log_softmax
from summjax.knowledge.graph_inputs import GraphInputs
from summjax.models.generator import Copy, Decoded, previous_tokens
from summjax.models.graph_attention import Edges, GraphAttention
from summjax.models.interface import Prediction
from summjax.models.linear import Dense
from summjax.models.papers.transformer import TransformerConfig
from summjax.models.seq2seq import Seq2Seq
from summjax.models.stack import Stack
from summjax.models.transformer.blocks import Norm
from summjax.models.transformer.kv_cache import KVCache
from summjax.models.transformer.layers import CrossKeysValues
from summjax.text.vocabulary import PAD, START

_LEAST_ATTENTION = 1e-20
_FIRST_BONUS = 3.0


class FASumConfig(TransformerConfig):
    name: str = "fasum"
    width: PositiveInt = 720
    heads: PositiveInt = 10
    hidden_size: PositiveInt = 2880
    encoder_layers: PositiveInt = 10
    decoder_layers: PositiveInt = 10
    norm_first: bool = False
    copying: bool = True
    copy_context: int = Field(0, ge=0, le=8)
    graph: bool = True
    graph_layers: PositiveInt = 2
    graph_heads: PositiveInt = 8
    graph_head_size: PositiveInt = 50
    graph_dropout: Fraction = 0.0

    adjustable: ClassVar = TransformerConfig.adjustable | {"graph_dropout"}

    @property
    def side_inputs(self) -> GraphInputs | None:
        return GraphInputs() if self.graph else None


class TextAndGraph(NamedTuple):
    ids: Int[Array, "B S"]
    cross: CrossKeysValues
    encoded: Float[Array, "B S D"] | None  # For the copy head.
    nodes: KeysValues | None


class State(NamedTuple):
    cache: KVCache
    recent: Int[Array, "B K N"]  # The last `copy_context` tokens, newest first.


class FASum(Seq2Seq):
    config: FASumConfig

    def setup(self) -> None:
        config, width, init = self.config, self.config.width, nn.initializers
        self.add_embedding()
        self.encoder = Stack(config, config.encoder_layers, self.dtype)
        self.decoder = Stack(config, config.decoder_layers, self.dtype, decoder=True)
        self.add_projection(width, init.glorot_uniform(), init.zeros, bias_apart=True)
        self.copy_gate = Dense((3 * width, 1), self.dtype)
        if config.copy_context:
            shape = (width, config.copy_context)
            self.copy_bonus = Dense(shape, self.dtype, init.zeros, init.constant(_FIRST_BONUS))
        if config.graph:
            heads, size, layers = config.graph_heads, config.graph_head_size, config.decoder_layers
            self.graph = [GraphAttention(heads, size, self.dtype) for _ in range(config.graph_layers)]
            # Small, since the decoder's matmuls with the nodes are not scaled.
            self.nodes = Dense(
                (heads * size, width), self.dtype, init.normal(2 * (heads * size * width) ** -0.5)
            )
            self.graph_weight = [self.param(f"{n}_graph_weight", init.ones, ()) for n in range(layers)]
            self.graph_norm = [Norm.of(self, f"{n}_graph_norm", config) for n in range(layers)]

    def encode(self, source: Any) -> tuple[TextAndGraph, State]:
        ids = ids_of(source)
        words = self.read(ids)
        encoded = self.encoder().encode_for_inference(words, ids != PAD)
        cross, cache = self.decoder().start(encoded, ids != PAD)
        memory = TextAndGraph(
            ids, cross, encoded if self.config.copying else None, self._nodes(source, words, None)
        )
        return memory, State(cache, jnp.full_like(ids, PAD, shape=(len(ids), 1, self.config.copy_context)))

    def step(self, memory: TextAndGraph, state: State, tokens: Int[Array, "B K"]) -> tuple[Prediction, State]:
        tokens = self.config.started(tokens, state.cache.next_positions())
        embedded = self.read(tokens)
        read_graph = functools.partial(self._read_graph, memory.nodes, memory.ids != PAD, None)
        features, attention, cache = self.decoder().step(embedded, memory.cross, state.cache, read_graph)
        state = State(cache, jnp.concatenate([tokens[..., None], state.recent], -1)[..., :-1])
        logits = self.word_logits(features * self.config.output_scale)
        if memory.encoded is None:
            return Prediction.without_copying(logits, attention), state
        copy = self._copy(features, attention, embedded, memory.encoded, memory.ids, state.recent)
        return Prediction.with_copying(logits, copy.gate, copy.log_attention), state

    def prefill(self, memory: TextAndGraph, state: State, tokens: Int[Array, "B P"]) -> State:
        real, count = tokens != PAD, self.config.copy_context
        tokens = self.config.started(tokens, state.cache.next_positions(tokens.shape[1]))
        read_graph = functools.partial(self._read_graph, memory.nodes, memory.ids != PAD, None)
        cache = self.decoder().step(self.read(tokens), memory.cross, state.cache, read_graph, real)[2]
        read = jnp.concatenate([state.recent[:, 0, ::-1], tokens], axis=1)
        recent = jnp.take_along_axis(read, real.sum(1)[:, None] + jnp.arange(count)[None, ::-1], axis=1)
        return State(cache, jnp.broadcast_to(recent[:, None], state.recent.shape))

    def teacher_force(self, batch: Batch, examples: Array | None) -> Decoded:
        ids, previous = ids_of(batch.source), previous_tokens(batch.target, self.config.start_token)
        words, embedded = self.read(ids, examples), self.read(previous, examples)
        real, drop = ids != PAD, functools.partial(self.drop, examples=examples)
        encoded, nodes = self.encoder().encode(words, real, drop), self._nodes(batch.source, words, examples)
        read_graph = functools.partial(self._read_graph, nodes, real, examples)
        features, attention = self.decoder().decode(
            embedded, encoded, real, drop, read_graph, self.config.copying
        )
        recent = _looking_back(previous, self.config.copy_context, PAD)
        copy = None if attention is None else self._copy(features, attention, embedded, encoded, ids, recent)
        return Decoded(features * self.config.output_scale, copy)

    @nn.nowrap
    def example_batch(self) -> Batch:
        batch = super().example_batch()
        return batch._replace(source=Structured(batch.source, jnp.zeros((1, 1, 1, 2), jnp.int32)))

    def _nodes(self, source: Any, nodes: Float[Array, "B S D"], examples: Array | None) -> KeysValues | None:
        """The vectors e_j, from the tokens' embeddings."""
        if not self.config.graph:
            return None
        edges = Edges.both_ways(source.structure)
        for layer in self.graph:
            nodes = layer(self.drop(nodes, examples, self.config.graph_dropout), edges)
        one_head = self.nodes()(nodes).astype(self.dtype)[:, :, None]
        return KeysValues.of(one_head, one_head)

    def _read_graph(
        self,
        nodes: KeysValues | None,
        real: Bool[Array, "B S"],
        examples: Array | None,
        layer: int,
        states: Float[Array, "B T D"],
    ) -> Float[Array, "B T D"]:
        """LN(s + γ sum_j softmax_j(s . e_j) e_j)."""
        if nodes is None:
            return states
        norm, first = self.graph_norm[layer], self.config.norm_first
        queries = norm(states) if first else states
        context = attend_to_stored(queries[:, :, None], nodes, real[:, None])[0][:, :, 0]
        states += self.drop(self.graph_weight[layer] * context, examples)
        return states if first else norm(states)

    def _copy(
        self,
        features: Float[Array, "B T D"],
        attention: Float[Array, "B T S"],
        embedded: Float[Array, "B T D"],
        encoded: Float[Array, "B S D"],
        ids: Int[Array, "B S"],
        recent: Int[Array, "B T N"],
    ) -> Copy:
        """Copies by the last layer's attention. `copy_context` favours going on with a copied run."""
        scores = jnp.log(attention + _LEAST_ATTENTION)
        if self.config.copy_context:
            before = _looking_back(ids, self.config.copy_context + 1, START)[..., 1:]
            bonuses, matches = self.copy_bonus()(features), jnp.bool(True)
            for back in range(self.config.copy_context):
                matches &= recent[:, :, None, back] == before[:, None, :, back]
                scores += matches * bonuses[..., back, None]
        log_attention = masked_log_softmax(scores, ids[:, None] != PAD)
        context = matmul(jnp.exp(log_attention), encoded, self.dtype)
        return Copy(self.copy_gate()(features, context, embedded)[..., 0], log_attention)


def _looking_back(ids: Int[Array, "B T"], count: int, fill: int) -> Int[Array, "B T N"]:
    """At each position, its token and those before it, newest first."""
    padded = jnp.pad(ids, ((0, 0), (count, 0)), constant_values=fill)
    return padded[:, count + jnp.arange(ids.shape[1])[:, None] - jnp.arange(count)]
