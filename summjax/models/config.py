"""The keys that models share. A paper's config adds its own."""

from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Literal, NamedTuple, Self

import flax.linen as nn
import jax
from pydantic import Field, PositiveInt, model_validator

from summjax.base.settings import Fraction, Settings

if TYPE_CHECKING:
    from summjax.data.side_inputs import SideInputs

LayerCount = Annotated[int, Field(ge=1, le=32)]


class ModelConfig(Settings):
    name: str
    dropout: Fraction = 0.0

    adjustable: ClassVar[frozenset[str]] = frozenset({"dropout"})
    """The keys that may change when a run resumes. They may add weights, but not remove any."""
    task: ClassVar[str] = "generate"
    """A model may "generate" words, "select" sentences or "classify" texts."""

    @property
    def side_inputs(self) -> "SideInputs | None":
        """What the model reads of a source beside its ids."""
        return None

    @property
    def longest_summary(self) -> int | None:
        """The largest `max_length` that suits every search, if the model has a limit."""
        return None

    def at_step(self, step: int) -> Self:
        """The model to train after `step` updates, for recipes that have phases."""
        return self


class Embedding(NamedTuple):
    size: int
    initializer: Any
    scale: float
    large: bool = False
    """Too large to be held twice in a search, as a table and as a tied projection."""

    @classmethod
    def normal(cls, size: int, scaled: bool) -> Self:
        """Rows of length 1, which are read with entries of that size if `scaled`."""
        return cls(size, nn.initializers.normal(size**-0.5), size**0.5 if scaled else 1.0)


class GeneratorConfig(ModelConfig):
    """Of a model that writes tokens."""

    word_dropout: Fraction = 0.0
    sampled_softmax: PositiveInt | None = None
    tie_embeddings: bool = False

    adjustable: ClassVar = ModelConfig.adjustable | {"word_dropout", "sampled_softmax"}

    def embedding(self) -> Embedding:
        raise NotImplementedError


class Initializers(NamedTuple):
    """Of a recurrent model's weights."""

    embedding: Any
    recurrent: Any
    projection: Any
    projection_bias: Any = nn.initializers.zeros
    other: Any = nn.initializers.glorot_uniform()

    @classmethod
    def scaled(cls, embedding_size: int) -> Self:
        recurrent = nn.initializers.variance_scaling(1.0, "fan_in", "uniform")
        return cls(nn.initializers.normal(embedding_size**-0.5), recurrent, nn.initializers.glorot_uniform())

    @classmethod
    def uniform(cls, limit: float) -> Self:
        return cls(_uniform(limit), _uniform(limit), _uniform(limit), other=_uniform(limit))

    @classmethod
    def near_zero(cls, recurrent_limit: float) -> Self:
        tiny = nn.initializers.truncated_normal(1e-4)
        return cls(tiny, _uniform(recurrent_limit), tiny, tiny)


class Seq2SeqConfig(GeneratorConfig):
    """Of a recurrent encoder-decoder."""

    embedding_size: PositiveInt
    output_size: PositiveInt | None = None
    initialization: Literal["paper", "scaled"] = "paper"

    @model_validator(mode="after")
    def _check_tying(self) -> Self:
        if self.tie_embeddings and self.output_size != self.embedding_size:
            raise ValueError(f"tie_embeddings needs output_size {self.embedding_size}, the embedding_size")
        return self

    def papers_initializers(self) -> Initializers:
        return Initializers.uniform(0.1)

    def initializers(self) -> Initializers:
        scaled = self.initialization == "scaled"
        return Initializers.scaled(self.embedding_size) if scaled else self.papers_initializers()

    def embedding(self) -> Embedding:
        normal = Embedding.normal(self.embedding_size, scaled=self.initialization == "scaled")
        return normal._replace(initializer=self.initializers().embedding)


class AttentionConfig(Seq2SeqConfig):
    """Of one whose decoder has additive attention and input feeding."""

    attention_size: PositiveInt = 512
    feed_size: PositiveInt | None = 128


def _uniform(limit: float) -> Any:
    return lambda key, shape: jax.random.uniform(key, shape, minval=-limit, maxval=limit)
