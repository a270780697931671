"""A whole recipe, and CONFIG: a built-in name or a YAML file, which may extend another."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import Field, PositiveInt, SerializeAsAny, field_validator

from summjax.data.config import DataConfig
from summjax.data.files import PathLike, read_lines
from summjax.errors import InputError
from summjax.models import MODELS, ModelConfig, PointerGeneratorConfig
from summjax.runtime import Precision
from summjax.search_config import SearchConfig
from summjax.settings import Fraction, Settings, suggestion
from summjax.training.optimizers import OptimizerConfig
from summjax.yaml_text import parse_assignment, parse_yaml

Overrides = Mapping[str, Any] | Iterable[str]

_PACKAGE = Path(__file__).parents[1]
# A wheel has the configs inside the package, a checkout beside it.
_BUILT_IN = _PACKAGE / "configs" if (_PACKAGE / "configs").is_dir() else _PACKAGE.parent / "configs"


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
    best_by: Literal["loss", "rouge1", "rouge2", "rougeLsum"] = "loss"
    patience: PositiveInt | None = None

    @field_validator("best_by")
    @classmethod
    def _needs_rouge(cls, metric: str, info: Any) -> str:
        if metric != "loss" and info.data.get("rouge_examples") == 0:
            raise ValueError(f"{metric} needs rouge_examples above 0")
        return metric


class Config(Settings):
    model: SerializeAsAny[ModelConfig] = PointerGeneratorConfig()
    data: DataConfig = DataConfig()
    training: TrainingConfig = TrainingConfig()
    optimizer: OptimizerConfig = OptimizerConfig()
    decoding: SearchConfig = SearchConfig()
    precision: Precision = "auto"

    @field_validator("model", mode="before")
    @classmethod
    def _model_by_name(cls, values: Any) -> Any:
        if not isinstance(values, Mapping):
            return values
        name = str(values.get("name", "pointer_generator"))
        if name not in MODELS:
            raise ValueError(f"unknown name {name!r}; {suggestion(name, MODELS)}")
        return MODELS[name][0].model_validate(values)


def built_in_configs() -> dict[str, Path]:
    return {path.stem: path for path in sorted(_BUILT_IN.glob("*.yaml"))}


def load_config(config: PathLike | Config, overrides: Overrides = ()) -> Config:
    """`overrides` maps dotted keys to values, or lists them as KEY=VALUE."""
    given = isinstance(config, Config)
    values = config.model_dump() if isinstance(config, Config) else _read(str(config), Path(), ())
    pairs = list(overrides.items() if isinstance(overrides, Mapping) else map(parse_assignment, overrides))
    for key, value in pairs:
        for part in reversed(key.split(".")):
            value = {part: value}
        values = _merge(values, value)
    return Config.parse(values, ("config" if given else str(config)) + (" with --set" if pairs else ""))


def _read(name: str, folder: Path, extending: tuple[Path, ...]) -> dict[str, Any]:
    path = built_in_configs().get(name) or folder / name
    if not path.is_file():
        place = f"{extending[-1]} extends " if extending else ""
        raise InputError(f"{place}{name}: no such config or file; {suggestion(name, built_in_configs())}")
    if path.resolve() in map(Path.resolve, extending):
        raise InputError(f"{path}: extends itself")
    values = parse_yaml("\n".join(read_lines(path)), str(path)) or {}
    if not isinstance(values, dict):
        raise InputError(f"{path}: expected sections such as 'model:' and 'training:'")
    parent = values.pop("extends", None)
    return _merge(_read(str(parent), path.parent, (*extending, path)), values) if parent else values


def _merge(base: Any, changes: Any) -> Any:
    if not (isinstance(base, dict) and isinstance(changes, dict)):
        return changes
    return base | {key: _merge(base.get(key), value) for key, value in changes.items()}
