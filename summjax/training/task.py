"""What the one trainer needs to know about a kind of model."""

import dataclasses
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from jaxtyping import PyTree

from summjax.data.batches import Examples
from summjax.data.corpus import Corpus
from summjax.models import ModelConfig
from summjax.pretrained.codec import PlainCodec
from summjax.runs.config import Config
from summjax.text.conventions import Conventions
from summjax.text.vocabulary import Vocabulary
from summjax.training.objectives import Objective, Supervised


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


def _supervised(config: Config) -> Objective:
    return Supervised(config.training.label_smoothing)


class TrainingTask(NamedTuple):
    prepare: Callable[[Corpus, Config], TrainingData]
    objective: Callable[[Config], Objective] = _supervised
