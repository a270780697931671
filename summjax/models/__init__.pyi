from .interface import Model, ModelConfig, Prediction, Totals
from .papers.abs import Abs, AbsConfig
from .papers.fasum import FASum, FASumConfig
from .papers.neusum import NeuSum, NeuSumConfig
from .papers.pointer_generator import PointerGenerator, PointerGeneratorConfig
from .papers.sentence_ranker import SentenceRanker, SentenceRankerConfig
from .papers.summarunner import SummaRuNNer, SummaRuNNerConfig
from .registry import MODELS, build_model
from .transformer import Transformer, TransformerConfig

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
