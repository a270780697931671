"""A whole recipe for the trainer."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self

from pydantic import Field, PositiveInt, SerializeAsAny, field_validator, model_validator

from summjax.base.choices import Precision
from summjax.base.search_config import SearchConfig
from summjax.base.settings import Fraction, Settings, suggestion
from summjax.data.config import DataConfig
from summjax.data.files import PathLike
from summjax.devices.mesh import MeshConfig
from summjax.facts.claims_config import ClaimsConfig
from summjax.models import MODELS, ModelConfig, PointerGeneratorConfig
from summjax.pretrained.generation import SHORTLIST
from summjax.runs.config_files import Overrides, read_config
from summjax.training.optimizers import OptimizerConfig


class TrainingConfig(Settings):
    steps: Annotated[int, Field(ge=1, lt=2**31)] = 100_000
    batch_size: PositiveInt = 16
    accumulate: PositiveInt = 1
    label_smoothing: Fraction = 0.0
    seed: Annotated[int, Field(ge=0, lt=2**31)] = 0
    log_every: PositiveInt = 100
    checkpoint_every: PositiveInt = 1000
    keep_checkpoints: PositiveInt = 2
    validate_every: PositiveInt = 1000
    validation_examples: PositiveInt = 2000
    rouge_examples: Annotated[int, Field(ge=0)] = 200
    best_by: Literal["loss", "accuracy", "rouge1", "rouge2", "rougeLsum"] = "loss"
    patience: PositiveInt | None = None

    @field_validator("best_by")
    @classmethod
    def _needs_rouge(cls, metric: str, info: Any) -> str:
        if metric.startswith("rouge") and info.data.get("rouge_examples") == 0:
            raise ValueError(f"{metric} needs rouge_examples above 0")
        return metric


class Config(Settings):
    pretrained: str | None = None
    model: SerializeAsAny[ModelConfig] = PointerGeneratorConfig()
    data: DataConfig = DataConfig()
    claims: ClaimsConfig | None = None
    training: TrainingConfig = TrainingConfig()
    optimizer: OptimizerConfig = OptimizerConfig()
    decoding: SearchConfig = SearchConfig()
    mesh: MeshConfig = MeshConfig()
    precision: Precision = "auto"

    @property
    def task(self) -> str:
        return "finetune" if self.pretrained and self.model.task == "generate" else self.model.task

    @model_validator(mode="after")
    def _suits_the_task(self) -> Self:
        if self.task != "classify" and self.training.best_by == "accuracy":
            raise ValueError("training.best_by: only a classifier has an accuracy")
        if self.task != "classify" and self.claims:
            raise ValueError("claims: only a classifier trains on them, as in fact_classifier")
        if self.task == "classify" and (self.training.rouge_examples or not self.pretrained):
            raise ValueError(
                "a classifier needs pretrained, and training.rouge_examples 0, as in finetune_classifier"
            )
        return self

    @field_validator("model", mode="before")
    @classmethod
    def _model_by_name(cls, values: Any) -> Any:
        if not isinstance(values, Mapping):
            return values
        name = str(values.get("name", "pointer_generator"))
        if name not in MODELS:
            raise ValueError(f"unknown name {name!r}; {suggestion(name, MODELS)}")
        return MODELS[name][0].model_validate(values)

    @field_validator("decoding", mode="before")
    @classmethod
    def _shortlist_for_the_tokenizer(cls, values: Any, info: Any) -> Any:
        """A stored run may name none, and the default for whole words is too short."""
        fine_tuned = info.data.get("pretrained") and getattr(info.data.get("model"), "task", "") == "generate"
        return {"shortlist": SHORTLIST, **values} if fine_tuned and isinstance(values, Mapping) else values


def load_config(config: PathLike | Config, overrides: Overrides = ()) -> Config:
    return Config.parse(*read_config(config, overrides))
