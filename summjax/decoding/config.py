"""The options of the search."""

from typing import Annotated, Any, Literal, Self

from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveInt, model_validator

from summjax.data.config import TokenCount
from summjax.settings import Settings


class SearchConfig(Settings):
    """Lengths count the model's tokens, without the end token."""

    beam_size: Annotated[int, Field(ge=1, le=1024)] = 4
    n_best: PositiveInt = 1
    min_length: NonNegativeInt = 0
    cap_min_length: bool = False
    max_length: TokenCount = 120
    length_penalty: Literal["none", "average", "average_with_start", "gnmt"] = "average"
    alpha: NonNegativeFloat = 0.6
    coverage_penalty: Literal["none", "gnmt", "summary"] = "none"
    beta: NonNegativeFloat = 0.2
    block_ngrams: NonNegativeInt = 0
    block_exempt: tuple[str, ...] = ()
    unknown: Literal["replace", "forbid", "keep"] = "replace"
    inspect: bool = False
    batch_size: PositiveInt = 32

    @model_validator(mode="after")
    def _check_limits(self) -> Self:
        if self.min_length > self.max_length:
            raise ValueError(f"min_length {self.min_length} exceeds max_length {self.max_length}")
        if self.n_best > self.beam_size:
            raise ValueError(f"n_best {self.n_best} exceeds beam_size {self.beam_size}")
        return self

    def with_options(self, **options: Any) -> Self:
        """A limit that the caller gives holds for every source, and overrules a contradicting default."""
        values = self.model_dump() | ({"cap_min_length": False} if "min_length" in options else {}) | options
        for low, high in (("min_length", "max_length"), ("n_best", "beam_size")):
            if isinstance(values[low], int) and isinstance(values[high], int) and values[low] > values[high]:
                if high not in options:
                    values[high] = values[low]
                elif low not in options and values[high] > 0:
                    values[low] = values[high]
        return self.parse(values, "decoding")
