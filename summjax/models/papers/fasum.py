"""FASum (Zhu et al., March 2020): a Transformer whose decoder also attends to a graph of facts."""

import functools
from typing import Any, ClassVar, NamedTuple

import flax.linen as nn
import jax
import jax.numpy as jnp
from jaxtyping import Array, Bool, Float, Int, PyTree
from pydantic import Field, PositiveInt

from summjax.base.settings import Fraction
from summjax.data.batches import Batch, Structured, ids_of
from summjax.kernels.products import matmul
from summjax.knowledge.graph_inputs import GraphInputs
from summjax.models.blocks import Norm
from summjax.models.cache import Cache
from summjax.models.dropout import dropout
from summjax.models.generator import previous_tokens
from summjax.models.graph_attention import Edges, GraphAttention
from summjax.models.interface import Prediction, Totals
from summjax.models.linear import Dense
from summjax.models.multihead import KeysValues, read
from summjax.models.transformer import Pointer, Source, Transformer, TransformerConfig, masked_log_softmax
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

    @property
    def reads_graph(self) -> bool:
        return self.graph


class Memory(NamedTuple):
    text: Source
    ids: Int[Array, "B S"]
    nodes: KeysValues | None


class State(NamedTuple):
    cache: Cache
    recent: Int[Array, "B K N"]  # The last `copy_context` tokens, newest first.


class FASum(Transformer):
    config: FASumConfig

    def setup(self) -> None:
        super().setup()
        config, width, init = self.config, self.config.width, nn.initializers
        if config.copying:
            self.copy_gate = Dense((3 * width, 1), self.dtype)
        if config.copy_context:
            shape = (width, config.copy_context)
            self.copy_bonus = Dense(shape, self.dtype, init.zeros, init.constant(_FIRST_BONUS))
        if config.graph:
            heads, size, layers = config.graph_heads, config.graph_head_size, config.decoder_layers
            self.graph = [GraphAttention(heads, size, self.dtype) for _ in range(config.graph_layers)]
            # Small, since the decoder's products with the nodes are not scaled.
            self.nodes = Dense(
                (heads * size, width), self.dtype, init.normal(2 * (heads * size * width) ** -0.5)
            )
            self.graph_weight = [self.param(f"{n}_graph_weight", init.ones, ()) for n in range(layers)]
            self.graph_norm = [Norm.of(self, f"{n}_graph_norm", config) for n in range(layers)]

    def encode(self, source: Any) -> tuple[Memory, State]:
        ids = ids_of(source)
        text, cache = super().encode(ids)
        recent = jnp.full_like(ids, PAD, shape=(len(ids), 1, self.config.copy_context))
        return Memory(text, ids, self._nodes(source, self._embed(ids), None)), State(cache, recent)

    def step(self, memory: Memory, state: State, tokens: Int[Array, "B K"]) -> tuple[Prediction, State]:
        tokens = jnp.where(state.cache.lengths[:, None] == 0, self.config.start_token, tokens)
        embedded = self._embed(tokens)
        read_graph = functools.partial(self._read_graph, memory.nodes, memory.ids != PAD, None)
        features, attention, cache = self.decoder().step(
            embedded, memory.text.memory, state.cache, read_graph
        )
        recent = jnp.concatenate([tokens[..., None], state.recent], -1)[..., :-1]
        pointer = self._copy(features, attention, embedded, memory.text.encoded, memory.ids, recent)
        return self._prediction(features, attention, pointer), State(cache, recent)

    def __call__(
        self, batch: Batch, *, train: bool = False, label_smoothing: float = 0.0
    ) -> tuple[Float[Array, ""], Totals]:
        ids, examples = ids_of(batch.source), batch.example if train else None
        previous = previous_tokens(batch.target).at[:, 0].set(self.config.start_token)
        words, embedded = self._embed(ids, examples), self._embed(previous, examples)
        real, drop = ids != PAD, functools.partial(self.drop, examples=examples)
        encoded, nodes = self.encoder().encode(words, real, drop), self._nodes(batch.source, words, examples)
        read_graph = functools.partial(self._read_graph, nodes, real, examples)
        features, attention = self.decoder().decode_attending(embedded, encoded, real, drop, read_graph)
        recent = _looking_back(previous, self.config.copy_context, PAD)
        pointer = self._copy(features, attention, embedded, encoded, ids, recent)
        return self._loss(features, pointer, batch._replace(source=ids), train, label_smoothing)

    @nn.nowrap
    def initial_params(self, seed: int = 0) -> PyTree:
        ids = jnp.ones((1, 1), jnp.int32)
        source = Structured(ids, jnp.zeros((1, 1, 1, 2), jnp.int32))
        return self.init(jax.random.key(seed, impl="rbg"), Batch(source, ids, ids[0]))["params"]

    def _nodes(self, source: Any, nodes: Float[Array, "B S D"], examples: Array | None) -> KeysValues | None:
        """The vectors e_j, from the tokens' embeddings."""
        if not self.config.graph:
            return None
        edges, rate = Edges.both_ways(source.structure), self.config.graph_dropout
        for layer in self.graph:
            if examples is not None and rate:
                nodes = dropout(self.make_rng("dropout"), examples, rate, nodes)
            nodes = layer(nodes, edges)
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
        context = read(queries[:, :, None], nodes, real[:, None])[0][:, :, 0]
        states += self.drop(self.graph_weight[layer] * context, examples)
        return states if first else norm(states)

    def _copy(
        self,
        features: Float[Array, "B T D"],
        attention: Float[Array, "B T S"],
        embedded: Float[Array, "B T D"],
        encoded: Float[Array, "B S D"] | None,
        ids: Int[Array, "B S"],
        recent: Int[Array, "B T N"],
    ) -> Pointer | None:
        """Copies by the last layer's attention. `copy_context` favours going on with a copied run."""
        if not self.config.copying or encoded is None:
            return None
        scores = jnp.log(attention + _LEAST_ATTENTION)
        if self.config.copy_context:
            before = _looking_back(ids, self.config.copy_context + 1, START)[..., 1:]
            bonuses, matches = self.copy_bonus()(features), jnp.bool(True)
            for back in range(self.config.copy_context):
                matches &= recent[:, :, None, back] == before[:, None, :, back]
                scores += matches * bonuses[..., back, None]
        log_attention = masked_log_softmax(scores, ids != PAD)
        context = matmul(jnp.exp(log_attention), encoded, self.dtype)
        return Pointer(self.copy_gate()(features, context, embedded)[..., 0], log_attention)


def _looking_back(ids: Int[Array, "B T"], count: int, fill: int) -> Int[Array, "B T N"]:
    """At each position, its token and those before it, newest first."""
    padded = jnp.pad(ids, ((0, 0), (count, 0)), constant_values=fill)
    return padded[:, count + jnp.arange(ids.shape[1])[:, None] - jnp.arange(count)]
