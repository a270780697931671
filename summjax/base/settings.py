"""The base of every config: typed, frozen, hashable, and checked when built."""

import difflib
from collections.abc import Iterable, Mapping
from typing import Annotated, Any, Self

import pydantic

from summjax.base.errors import InputError

MAX_TOKENS = 16_384

TokenCount = Annotated[int, pydantic.Field(ge=1, le=MAX_TOKENS)]
Fraction = Annotated[float, pydantic.Field(ge=0, lt=1)]


class Settings(pydantic.BaseModel):
    model_config = pydantic.ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)

    @pydantic.model_validator(mode="before")
    @classmethod
    def _refuse_unknown_keys(cls, values: Any) -> Any:
        for key in values if isinstance(values, Mapping) else ():
            if key not in cls.model_fields:
                raise ValueError(f"unknown key {key!r}; {suggestion(str(key), cls.model_fields)}")
        return values

    @classmethod
    def parse(cls, values: Any, origin: str) -> Self:
        """Builds the settings from plain data, or says what is wrong with them and where they came from."""
        try:
            return cls.model_validate(values)
        except pydantic.ValidationError as error:
            raise InputError(f"{origin}: {_explain(error.errors()[0])}") from None


def suggestion(name: str, known: Iterable[str], otherwise: str = "") -> str:
    names = sorted(known)
    for spelling in (name, name.lower()):
        if nearest := difflib.get_close_matches(spelling, names, n=1):
            return f"did you mean {nearest[0]!r}?"
    return otherwise or f"choose from {', '.join(names)}"


def _explain(error: Mapping[str, Any]) -> str:
    key = ".".join(map(str, error["loc"]))
    if error["type"] == "value_error":
        cause = str(error["ctx"]["error"])
    else:
        cause = f"{error['msg'].replace('Input ', '')}, not {repr(error['input'])[:60]}"
    return f"{key}: {cause}" if key else cause
