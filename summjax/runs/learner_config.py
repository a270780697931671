"""The config of a learner that is fitted in one pass, with no JAX and no checkpoints."""

from typing import Any, Self

from pydantic import SerializeAsAny, field_validator

from summjax.base.settings import Settings, suggestion
from summjax.extractive.learners import LEARNERS, Learner
from summjax.runs.config_files import ConfigValues


class LearnerConfig(Settings):
    model: SerializeAsAny[Learner]

    @classmethod
    def find(cls, config: ConfigValues) -> Self | None:
        """None if `config` is for a neural model."""
        return cls.parse(*config) if config.model_name in LEARNERS else None

    @field_validator("model", mode="before")
    @classmethod
    def _learner_by_name(cls, values: Any) -> Any:
        name = str(values.get("name") if isinstance(values, dict) else values)
        if name not in LEARNERS:
            raise ValueError(f"unknown name {name!r}; {suggestion(name, LEARNERS)}")
        return LEARNERS[name].model_validate(values)
