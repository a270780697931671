"""The pointer-generator network with coverage (See, Liu and Manning 2017), with the paper's numbering."""

from typing import ClassVar, Self

import flax.linen as nn
import jax.numpy as jnp
from jaxtyping import Array, Float, Int
from pydantic import NonNegativeFloat, NonNegativeInt, PositiveInt

from summjax.data.batches import Batch
from summjax.models.attention import Memory
from summjax.models.attention_decoder import AttentionModel, DecoderState, Step
from summjax.models.copying import CopyMixture
from summjax.models.generator import Mixture, NoCopying, token_weights
from summjax.models.interface import Prediction, Totals
from summjax.models.linear import Dense
from summjax.models.lstm import LSTMState, bidirectional_lstm
from summjax.models.seq2seq import Initializers, Seq2SeqConfig, uniform
from summjax.text.vocabulary import PAD


class PointerGeneratorConfig(Seq2SeqConfig):
    """The defaults are the paper's."""

    name: str = "pointer_generator"
    embedding_size: PositiveInt = 128
    encoder_size: PositiveInt = 256
    decoder_size: PositiveInt = 256
    attention_size: PositiveInt = 512
    output_size: PositiveInt | None = 256
    feed_size: PositiveInt | None = 128
    copying: bool = True
    coverage: bool = False
    coverage_from: NonNegativeInt = 0
    coverage_weight: NonNegativeFloat = 1.0

    adjustable: ClassVar = Seq2SeqConfig.adjustable | {"coverage", "coverage_from", "coverage_weight"}

    def at_step(self, step: int) -> Self:
        return self.model_copy(update={"coverage": self.coverage and step >= self.coverage_from})

    def _papers_initializers(self) -> Initializers:
        tiny = nn.initializers.truncated_normal(1e-4)
        return Initializers(tiny, uniform(0.02), tiny, tiny)


class PointerGenerator(AttentionModel):
    config: PointerGeneratorConfig

    def setup(self) -> None:
        config, init = self.config, self.config.initializers()
        encoded, decoded = 2 * config.encoder_size, config.decoder_size
        fed = config.feed_size or config.embedding_size + encoded
        self.add_embedding()
        self.encoder = self.lstm_gates(config.embedding_size, config.encoder_size, bidirectional=True)
        self.reduce_cell = Dense((encoded, decoded), self.dtype, init.projection, init.projection_bias)
        self.reduce_hidden = Dense((encoded, decoded), self.dtype, init.projection, init.projection_bias)
        self.gate = self.dense(encoded + 2 * decoded + fed, 1) if config.copying else None
        self.add_decoder(encoded, decoded, coverage=config.coverage)

    def encode(self, source: Int[Array, "B S"], examples: Array | None = None) -> tuple[Memory, DecoderState]:
        real = source != PAD
        outputs, final = bidirectional_lstm(self.encoder(), self.read(source, examples), real)
        lstm = LSTMState(nn.relu(self.reduce_cell()(final.cell)), nn.relu(self.reduce_hidden()(final.hidden)))
        return self.start(self.drop(outputs, examples), real, (lstm,))

    def predict(self, step: Step) -> Prediction:
        generated = super().predict(step)
        if not self.config.copying:
            return generated
        log_generate, log_copy = self._log_gates(step)
        copy = jnp.exp(log_copy[..., None] + step.log_attention)
        return generated._replace(log_scale=log_generate + generated.log_scale, copy=copy)

    def __call__(
        self, batch: Batch, *, train: bool = False, label_smoothing: float = 0.0
    ) -> tuple[Float[Array, ""], Totals]:
        steps, features = self.teacher_forced(batch, train)
        mixture: Mixture = NoCopying()
        log_generate = jnp.zeros(batch.target.shape)
        if self.config.copying:
            log_generate, log_copy = self._log_gates(steps)
            mixture = CopyMixture.of(log_generate, log_copy, steps.log_attention, batch, self.vocabulary_size)
        objective, totals = self.word_loss(
            self.projection(), features, batch, train, label_smoothing, mixture
        )
        weights = token_weights(batch.target)
        means = totals.per_example | {"p_gen": jnp.sum(weights * jnp.exp(log_generate))}
        if steps.earlier_coverage is not None:
            overlap = jnp.minimum(jnp.exp(steps.log_attention), steps.earlier_coverage).sum(-1)  # (12)
            means["coverage_loss"] = jnp.sum(weights * overlap)
            objective += self.config.coverage_weight * means["coverage_loss"]  # (13)
        return objective, totals._replace(per_example=means)

    def _log_gates(self, step: Step) -> tuple[Array, Array]:
        """log p_gen and log (1 - p_gen) of (8), from the logit, where neither can round to zero."""
        assert self.gate is not None
        logit = self.gate()(step.context, *step.top, step.inputs)[..., 0]
        return nn.log_sigmoid(logit), nn.log_sigmoid(-logit)
