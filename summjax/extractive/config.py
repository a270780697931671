"""The options of extractive methods."""

from typing import Annotated, Any, Self

from pydantic import AfterValidator, Field, NonNegativeInt, PositiveFloat, PositiveInt, model_validator

from summjax.base.choices import Redundancy
from summjax.base.errors import InputError
from summjax.base.search_config import SearchConfig
from summjax.base.settings import Fraction, Settings, suggestion
from summjax.text.stop_words import language_code


class SelectionConfig(Settings):
    """Each method takes the keys in its `own_options`. None leaves the choice to the method."""

    language: Annotated[str, AfterValidator(language_code)] = "en"
    plain: bool = False
    redundancy: Redundancy | None = None
    mmr_lambda: Annotated[float, Field(ge=0, le=1)] = 0.5
    position_bias: Annotated[float, Field(ge=0, le=10)] | None = None
    continuous: bool | None = None
    threshold: Fraction = 0.1
    damping: Annotated[float, Field(ge=0, le=0.95)] = 0.85
    bandwidth: PositiveFloat | None = None
    epsilon: Annotated[float, Field(gt=0, lt=1)] = 0.7
    min_points: PositiveInt = 2
    seed: NonNegativeInt = 0

    @model_validator(mode="after")
    def _refuse_idle_keys(self) -> Self:
        if "mmr_lambda" in self.model_fields_set and self.redundancy not in (None, "mmr"):
            raise ValueError(f"mmr_lambda has no effect with redundancy {self.redundancy}")
        if "threshold" in self.model_fields_set and self.continuous:
            raise ValueError("threshold has no effect with continuous=true")
        return self


def split_options(options: dict[str, Any]) -> tuple[SelectionConfig, dict[str, Any]]:
    """Checks `options`, and returns those of the selection and those of the search."""
    known = SelectionConfig.model_fields.keys() | SearchConfig.model_fields.keys()
    for key in options:
        if key not in known:
            raise InputError(f"decoding: unknown key {key!r}; {suggestion(key, known)}")
    search = {key: value for key, value in options.items() if key not in SelectionConfig.model_fields}
    SearchConfig.check(search)
    selection = {key: value for key, value in options.items() if key not in search}
    return SelectionConfig.parse(selection, "decoding"), search
