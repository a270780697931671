"""The models by name."""

import collections
import functools
import logging
import pkgutil
import typing

from jax.typing import DTypeLike

from summjax.base.choices import Kernels
from summjax.models.config import ModelConfig
from summjax.models.interface import Model

logger = logging.getLogger(__name__)


class _Registry(collections.UserDict):
    """Each name's config class and model class. A model that is given by its path is imported when used."""

    def __getitem__(self, name: str) -> tuple[type[ModelConfig], type[Model]]:
        if not isinstance(entry := self.data[name], str):
            return entry
        model = pkgutil.resolve_name(f"summjax.models.{entry}")
        return typing.cast(type[ModelConfig], model.__annotations__["config"]), model


MODELS = _Registry(
    abs="papers.abs:Abs",
    pointer_generator="papers.pointer_generator:PointerGenerator",
    transformer="papers.transformer:Transformer",
    fasum="papers.fasum:FASum",
    textsum="papers.textsum:Textsum",
    lopyrev="papers.lopyrev:Lopyrev",
    copynet="papers.copynet:CopyNet",
    bucketed_lstm="papers.bucketed_lstm:BucketedLSTM",
    summarunner="papers.summarunner:SummaRuNNer",
    sentence_ranker="papers.sentence_ranker:SentenceRanker",
    neusum="papers.neusum:NeuSum",
    bert="papers.bert:BertClassifier",
)


def build_model(
    config: ModelConfig, vocabulary_size: int, dtype: DTypeLike, kernels: Kernels = "auto"
) -> Model:
    if kernels == "fused":
        _warn_of_no_fused_kernels()
    return MODELS[config.name][1](config, vocabulary_size, dtype, kernels)


@functools.cache
def _warn_of_no_fused_kernels() -> None:
    logger.warning("kernels: there are no fused kernels yet, so fused runs the same programs as auto")
