"""A corpus as a task has prepared it for the one trainer."""

import dataclasses
from collections.abc import Callable

import numpy as np
from jaxtyping import PyTree

from summjax.data.batches import Examples
from summjax.models import ModelConfig
from summjax.pretrained.codec import PlainCodec
from summjax.text.conventions import Conventions
from summjax.text.vocabulary import Vocabulary


@dataclasses.dataclass(frozen=True)
class TrainingData:
    vocabulary: Vocabulary
    conventions: Conventions
    digest: str
    """Of the content, so that it is equal on every host."""
    train: Examples
    validation: Examples | None
    """Already cut to `training.validation_examples`."""
    word_counts: np.ndarray | None = None
    codec: PlainCodec | None = None
    first_params: Callable[[], PyTree] | None = None
    """Of a pretrained model, whose `codec` takes the place of the vocabulary."""
    model: ModelConfig | None = None
    """The config's model, where the data completes it."""
