"""The config of a neural model's run."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self

from pydantic import (
    Field,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    SerializeAsAny,
    field_validator,
    model_validator,
)

from summjax.base.choices import Kernels, Precision
from summjax.base.search_config import SearchConfig
from summjax.base.settings import Fraction, Settings, suggestion
from summjax.data.config import DataConfig
from summjax.data.files import PathLike
from summjax.devices.mesh import MeshConfig
from summjax.facts.claims_config import ClaimsConfig
from summjax.models import MODELS, ModelConfig
from summjax.runs.config_files import USUAL_MODEL, Overrides, read_config
from summjax.runs.tasks import Task, task_of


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


class OptimizerConfig(Settings):
    """The defaults are See et al.'s."""

    name: Literal["adadelta", "adagrad", "adam", "adamw", "rmsprop", "sgd", "decaying_sgd"] = "adagrad"
    learning_rate: PositiveFloat = 0.15
    clip_norm: PositiveFloat | None = 2.0
    initial_accumulator: PositiveFloat = 0.1
    momentum: Fraction = 0.0
    beta1: Fraction = 0.9
    beta2: Fraction = 0.999
    weight_decay: NonNegativeFloat = 0.01
    schedule: Literal["constant", "linear", "cosine", "exponential", "inverse_sqrt"] = "constant"
    warmup_steps: NonNegativeInt = 0
    decay_steps: PositiveInt = 100_000
    final_fraction: Fraction = 0.01
    decay_within_minutes: bool = False
    plateau_steps: PositiveInt = 200
    plateau_factor: Fraction = 0.99
    halve_after_epochs: PositiveInt | None = None
    halve_on_stall: bool = False


class Config(Settings):
    pretrained: str | None = None
    model: SerializeAsAny[ModelConfig] = Field(
        default_factory=lambda: MODELS[USUAL_MODEL][0].model_validate({})
    )
    data: DataConfig = DataConfig()
    claims: ClaimsConfig | None = None
    training: TrainingConfig = TrainingConfig()
    optimizer: OptimizerConfig = OptimizerConfig()
    decoding: SearchConfig = SearchConfig()
    mesh: MeshConfig = MeshConfig()
    precision: Precision = "auto"
    kernels: Kernels = "auto"

    @property
    def task(self) -> Task:
        return task_of(self)

    @model_validator(mode="after")
    def _suits_the_task(self) -> Self:
        self.task.check(self)
        return self

    @field_validator("model", mode="before")
    @classmethod
    def _model_by_name(cls, values: Any) -> Any:
        if not isinstance(values, Mapping):
            return values
        name = str(values.get("name", USUAL_MODEL))
        if name not in MODELS:
            raise ValueError(f"unknown name {name!r}; {suggestion(name, MODELS)}")
        return MODELS[name][0].model_validate(values)


def load_config(config: PathLike | Config, overrides: Overrides = ()) -> Config:
    return Config.parse(*read_config(config, overrides))
