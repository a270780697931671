"""Pure Flax modules: shared layers, then one file per paper."""

from jax.typing import DTypeLike

from summjax.models.bert import BertClassifier, BertConfig
from summjax.models.interface import Model, ModelConfig, Prediction, Totals
from summjax.models.papers.abs import Abs, AbsConfig
from summjax.models.papers.bucketed_lstm import BucketedLSTM, BucketedLSTMConfig
from summjax.models.papers.copynet import CopyNet, CopyNetConfig
from summjax.models.papers.fasum import FASum, FASumConfig
from summjax.models.papers.lopyrev import Lopyrev, LopyrevConfig
from summjax.models.papers.neusum import NeuSum, NeuSumConfig
from summjax.models.papers.pointer_generator import PointerGenerator, PointerGeneratorConfig
from summjax.models.papers.sentence_ranker import SentenceRanker, SentenceRankerConfig
from summjax.models.papers.summarunner import SummaRuNNer, SummaRuNNerConfig
from summjax.models.papers.textsum import Textsum, TextsumConfig
from summjax.models.transformer import Transformer, TransformerConfig

__all__ = [
    "MODELS",
    "Abs",
    "AbsConfig",
    "FASum",
    "FASumConfig",
    "Model",
    "ModelConfig",
    "NeuSum",
    "NeuSumConfig",
    "PointerGenerator",
    "PointerGeneratorConfig",
    "Prediction",
    "SentenceRanker",
    "SentenceRankerConfig",
    "SummaRuNNer",
    "SummaRuNNerConfig",
    "Totals",
    "Transformer",
    "TransformerConfig",
    "build_model",
]

MODELS: dict[str, tuple[type[ModelConfig], type[Model]]] = {
    "abs": (AbsConfig, Abs),
    "pointer_generator": (PointerGeneratorConfig, PointerGenerator),
    "transformer": (TransformerConfig, Transformer),
    "fasum": (FASumConfig, FASum),
    "textsum": (TextsumConfig, Textsum),
    "lopyrev": (LopyrevConfig, Lopyrev),
    "copynet": (CopyNetConfig, CopyNet),
    "bucketed_lstm": (BucketedLSTMConfig, BucketedLSTM),
    "summarunner": (SummaRuNNerConfig, SummaRuNNer),
    "sentence_ranker": (SentenceRankerConfig, SentenceRanker),
    "neusum": (NeuSumConfig, NeuSum),
    "bert": (BertConfig, BertClassifier),
}


def build_model(config: ModelConfig, vocabulary_size: int, dtype: DTypeLike) -> Model:
    return MODELS[config.name][1](config, vocabulary_size, dtype)
