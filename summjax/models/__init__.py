"""Pure Flax modules: shared layers, then one file per paper."""

from jax.typing import DTypeLike

from summjax.models.interface import Model, ModelConfig, Prediction, Totals
from summjax.models.pointer_generator import PointerGenerator, PointerGeneratorConfig
from summjax.models.transformer import Transformer, TransformerConfig

__all__ = [
    "MODELS",
    "Model",
    "ModelConfig",
    "PointerGenerator",
    "PointerGeneratorConfig",
    "Prediction",
    "Totals",
    "Transformer",
    "TransformerConfig",
    "build_model",
]

MODELS: dict[str, tuple[type[ModelConfig], type[Model]]] = {
    "pointer_generator": (PointerGeneratorConfig, PointerGenerator),
    "transformer": (TransformerConfig, Transformer),
}


def build_model(config: ModelConfig, vocabulary_size: int, dtype: DTypeLike) -> Model:
    return MODELS[config.name][1](config, vocabulary_size, dtype)
