"""CopyNet (Gu et al. 2016): one softmax over words and source positions, and a read by location."""

from typing import NamedTuple

import jax
import jax.numpy as jnp
from jaxtyping import Array, Float, Int
from pydantic import PositiveInt

from summjax.data.batches import Batch
from summjax.models.attention import MASKED, AdditiveAttention, Keys, Memory, masked_log_softmax
from summjax.models.copying import CopyMixture
from summjax.models.generator import previous_tokens
from summjax.models.gru import GRU, GRUWeights, bidirectional_gru, gru_step
from summjax.models.interface import Prediction, Totals
from summjax.models.linear import Linear, scan_steps
from summjax.models.seq2seq import Seq2Seq, Seq2SeqConfig
from summjax.models.softmax import WordScores
from summjax.text.vocabulary import PAD


class CopyNetConfig(Seq2SeqConfig):
    name: str = "copynet"
    embedding_size: PositiveInt = 350
    encoder_size: PositiveInt = 500
    decoder_size: PositiveInt = 500
    attention_size: PositiveInt = 500


class Source(NamedTuple):
    ids: Int[Array, "B S"]
    memory: Memory
    selected: Linear  # The memory's values again: a `Linear` may be called once in a step.
    copy_scores: Linear


class State(NamedTuple):
    hidden: Float[Array, "B K D"]
    copy_scores: Float[Array, "B K S"]


class _Decoder(NamedTuple):
    gru: GRUWeights
    attention: AdditiveAttention
    source: Source

    def advance(self, state: State, current: tuple[Array, Array]) -> tuple[State, tuple[State, Array]]:
        (tokens, embedded), source = current, self.source
        log_attention, context = self.attention(source.memory, (state.hidden,), None)
        real = source.memory.real[:, None]
        # The joint softmax's normalizer cancels, so the loop needs no vocabulary projection.
        places = masked_log_softmax(state.copy_scores, real & (source.ids[:, None] == tokens[..., None]))
        inputs = jnp.concatenate([embedded, source.selected(jnp.exp(places)), context], axis=-1)
        hidden = gru_step(self.gru, state.hidden, inputs)
        state = State(hidden, jnp.where(real, source.copy_scores(hidden), MASKED))
        return state, (state, log_attention)


class _JointSoftmax(NamedTuple):
    gold: CopyMixture  # With no gate: the two modes' scores as they are.
    copy_normalizer: Float[Array, "B T"]

    def __call__(self, scores: WordScores) -> Array:
        normalizer = jnp.logaddexp(scores.normalizer, self.copy_normalizer)
        return self.gold(scores._replace(normalizer=jnp.zeros_like(normalizer))) - normalizer


class CopyNet(Seq2Seq):
    config: CopyNetConfig

    def setup(self) -> None:
        config, init = self.config, self.config.initializers()
        embedding, encoded, decoded = config.embedding_size, 2 * config.encoder_size, config.decoder_size
        self.add_embedding()
        self.encoder = GRU(embedding, config.encoder_size, self.dtype, True, init.recurrent)
        self.first_state = self.dense(config.encoder_size, decoded)
        self.decoder = GRU(embedding + 2 * encoded, decoded, self.dtype, False, init.recurrent)
        self.keys = self.dense(encoded, config.attention_size, bias_init=None)
        self.query = self.dense(decoded, config.attention_size, bias_init=None)
        self.score = self.param("score", init.other, (config.attention_size, 1))
        self.copy_keys = self.dense(encoded, decoded, bias_init=None)
        self.add_output(decoded)

    def encode(self, source: Int[Array, "B S"], examples: Array | None = None) -> tuple[Source, State]:
        real = source != PAD
        outputs, final = bidirectional_gru(self.encoder(), self.read(source, examples), real)
        outputs = self.drop(outputs, examples)
        values = Linear(outputs, dtype=self.dtype)
        memory = Memory(Keys.of(self.keys()(outputs)), values, real)
        copy_scores = Linear(jnp.tanh(self.copy_keys()(outputs)).mT, dtype=self.dtype)
        hidden = jnp.tanh(self.first_state()(final[:, self.config.encoder_size :]))
        state = State(hidden[:, None], jnp.zeros(source.shape)[:, None])
        return Source(source, memory, values, copy_scores), state

    def step(self, memory: Source, state: State, tokens: Int[Array, "B K"]) -> tuple[Prediction, State]:
        state, (_, log_attention) = self._decoder(memory).advance(state, (tokens, self.read(tokens)))
        logits = self.word_logits(self.features(state.hidden))
        normalizer = jnp.logaddexp(jax.nn.logsumexp(logits, -1), jax.nn.logsumexp(state.copy_scores, -1))
        copy = jnp.exp(state.copy_scores - normalizer[..., None])
        return Prediction(logits, -normalizer, copy, jnp.exp(log_attention)), state

    def __call__(
        self, batch: Batch, *, train: bool = False, label_smoothing: float = 0.0
    ) -> tuple[Float[Array, ""], Totals]:
        examples = batch.example if train else None
        source, state = self.encode(batch.source, examples)
        tokens = previous_tokens(batch.target)
        by_time = jax.tree.map(
            lambda leaf: leaf.swapaxes(0, 1)[:, :, None], (tokens, self.read(tokens, examples))
        )
        _, (states, _) = scan_steps(_Decoder.advance, self._decoder(source), state, by_time)
        hidden, copy_scores = (leaf[:, :, 0].swapaxes(0, 1) for leaf in states)
        no_gate = jnp.zeros(tokens.shape)
        gold = CopyMixture.of(no_gate, no_gate, copy_scores, batch, self.vocabulary_size)
        mixture = _JointSoftmax(gold, jax.nn.logsumexp(copy_scores, -1))
        features = self.features(hidden, examples=examples)
        return self.word_loss(self.projection(), features, batch, train, label_smoothing, mixture)

    def _decoder(self, source: Source) -> _Decoder:
        return _Decoder(self.decoder(), AdditiveAttention(self.query(), self.score[:, 0], None), source)
