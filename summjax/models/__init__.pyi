from .config import ModelConfig
from .interface import Model, Prediction, Totals
from .papers.abs import Abs, AbsConfig
from .papers.fasum import FASum, FASumConfig
from .papers.neusum import NeuSum, NeuSumConfig
from .papers.pointer_generator import PointerGenerator, PointerGeneratorConfig
from .papers.sentence_ranker import SentenceRanker, SentenceRankerConfig
from .papers.summarunner import SummaRuNNer, SummaRuNNerConfig
from .papers.transformer import Transformer, TransformerConfig
from .registry import MODELS, build_model
from .seq2seq import Seq2Seq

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
    "Seq2Seq",
    "SummaRuNNer",
    "SummaRuNNerConfig",
    "Totals",
    "Transformer",
    "TransformerConfig",
    "build_model",
]
