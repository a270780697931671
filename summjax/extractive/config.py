"""The options of extractive methods."""

from typing import Annotated, Any

from pydantic import Field, NonNegativeInt, PositiveFloat, PositiveInt

from summjax.base.choices import Redundancy
from summjax.base.errors import InputError
from summjax.base.search_config import SearchConfig
from summjax.base.settings import Fraction, Settings, suggestion


class SelectionConfig(Settings):
    """A method ignores the keys of the others. None leaves the choice to the method."""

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
