"""CopyNet (Gu et al. 2016): one softmax over words and source positions, and a read by location."""

from typing import NamedTuple

import jax
import jax.numpy as jnp
from jaxtyping import Array, Float, Int
from pydantic import PositiveInt

from summjax.data.batches import Batch
from summjax.kernels.additive_attention import Memory, additive_attention
from summjax.kernels.linear import Linear
from summjax.kernels.softmax import MASKED, masked_log_softmax
from summjax.models.config import Seq2SeqConfig
from summjax.models.generator import Copy, Decoded, previous_tokens
from summjax.models.gru import GRU, GRUWeights, bidirectional_gru, gru_step
from summjax.models.interface import Prediction
from summjax.models.linear import Dense, scan_steps
from summjax.models.seq2seq import Seq2Seq
from summjax.text.vocabulary import PAD


class CopyNetConfig(Seq2SeqConfig):
    name: str = "copynet"
    embedding_size: PositiveInt = 350
    encoder_size: PositiveInt = 500
    decoder_size: PositiveInt = 500
    attention_size: PositiveInt = 500


class CopyMemory(NamedTuple):
    ids: Int[Array, "B S"]
    attentive_read: Memory
    selective_read: Linear
    copy_scores: Linear


class State(NamedTuple):
    hidden: Float[Array, "B K D"]
    copy_scores: Float[Array, "B K S"]


class _Decoder(NamedTuple):
    gru: GRUWeights
    query: Linear
    score: Float[Array, " A"]
    memory: CopyMemory

    def step(self, state: State, current: tuple[Array, Array]) -> tuple[State, tuple[State, Array]]:
        (tokens, embedded), memory = current, self.memory
        log_attention, context = additive_attention(
            memory.attentive_read, self.query(state.hidden), self.score
        )
        real = memory.attentive_read.real[:, None]
        # The joint softmax's normalizer cancels, so the loop needs no vocabulary projection.
        places = masked_log_softmax(state.copy_scores, real & (memory.ids[:, None] == tokens[..., None]))
        inputs = jnp.concatenate([embedded, memory.selective_read(jnp.exp(places)), context], axis=-1)
        hidden = gru_step(self.gru, state.hidden, inputs)
        state = State(hidden, jnp.where(real, memory.copy_scores(hidden), MASKED))
        return state, (state, log_attention)


class CopyNet(Seq2Seq):
    config: CopyNetConfig

    def setup(self) -> None:
        config, init, dtype = self.config, self.config.initializers(), self.dtype
        embedding, encoded, decoded = config.embedding_size, 2 * config.encoder_size, config.decoder_size
        self.add_embedding()
        self.encoder = GRU(embedding, config.encoder_size, dtype, True, init.recurrent)
        self.first_state = Dense((config.encoder_size, decoded), dtype, init.other)
        self.decoder = GRU(embedding + 2 * encoded, decoded, dtype, False, init.recurrent)
        self.keys = Dense((encoded, config.attention_size), dtype, init.other, None)
        self.query = Dense((decoded, config.attention_size), dtype, init.other, None)
        self.score = self.param("score", init.other, (config.attention_size, 1))
        self.copy_keys = Dense((encoded, decoded), dtype, init.other, None)
        self.add_output(decoded)

    def encode(self, source: Int[Array, "B S"], examples: Array | None = None) -> tuple[CopyMemory, State]:
        outputs, final = bidirectional_gru(self.encoder(), self.read(source, examples), source != PAD)
        outputs = self.drop(outputs, examples)
        attended = Memory.of(self.keys()(outputs), outputs, source != PAD, self.dtype)
        copy_scores = Linear(jnp.tanh(self.copy_keys()(outputs)).mT, dtype=self.dtype)
        hidden = jnp.tanh(self.first_state()(final[:, self.config.encoder_size :]))
        state = State(hidden[:, None], jnp.zeros(source.shape)[:, None])
        return CopyMemory(source, attended, attended.values, copy_scores), state

    def step(self, memory: CopyMemory, state: State, tokens: Int[Array, "B K"]) -> tuple[Prediction, State]:
        state, (_, log_attention) = self._decoder(memory).step(state, (tokens, self.read(tokens)))
        logits = self.word_logits(self.features(state.hidden))
        normalizer = jnp.logaddexp(jax.nn.logsumexp(logits, -1), jax.nn.logsumexp(state.copy_scores, -1))
        copy = jnp.exp(state.copy_scores - normalizer[..., None])
        return Prediction(logits, -normalizer, copy, jnp.exp(log_attention)), state

    def teacher_force(self, batch: Batch, examples: Array | None) -> Decoded:
        memory, state = self.encode(batch.source, examples)
        tokens = previous_tokens(batch.target)
        inputs = tokens[:, :, None], self.read(tokens, examples)[:, :, None]
        _, (states, _) = scan_steps(_Decoder.step, self._decoder(memory), state, inputs, axis=1)
        hidden, scores = (one_beam[:, :, 0] for one_beam in states)
        # One softmax over both modes is a gate that compares their normalizers.
        normalizer = jax.nn.logsumexp(scores, -1)
        copy = Copy(-normalizer, scores - normalizer[..., None], joint=True)
        return Decoded(self.features(hidden, examples=examples), copy)

    def _decoder(self, memory: CopyMemory) -> _Decoder:
        return _Decoder(self.decoder(), self.query(), self.score[:, 0], memory)
