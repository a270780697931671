"""The options of the search."""

from collections.abc import Collection
from typing import Annotated, Any, Literal, Self

from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveInt, model_validator

from summjax.base.errors import InputError
from summjax.base.settings import MAX_TOKENS, Settings, TokenCount

FEATURES = ("unigram", "bigram", "trigram", "reordering")
WEIGHT_KEYS = tuple(f"{feature}_weight" for feature in FEATURES)
LARGEST_WEIGHT = 1000
SMALL_BATCH = 32

_WIDEST_BEAM = 1024
_Weight = Annotated[float, Field(ge=-LARGEST_WEIGHT, le=LARGEST_WEIGHT)]


class SearchConfig(Settings):
    """Lengths count the model's tokens, without the end token and `first_token`."""

    beam_size: Annotated[int, Field(ge=1, le=_WIDEST_BEAM)] = 4
    n_best: PositiveInt = 1
    min_length: NonNegativeInt = 0
    cap_min_length: bool = False
    max_length: TokenCount = 120
    fixed_length: bool = False
    max_bytes: PositiveInt | None = None
    length_penalty: Literal["none", "average", "average_with_start", "gnmt", "power"] = "average"
    alpha: NonNegativeFloat = 0.6
    coverage_penalty: Literal["none", "gnmt", "summary"] = "none"
    beta: NonNegativeFloat = 0.2
    block_ngrams: NonNegativeInt = 0
    block_exempt: tuple[str, ...] = ()
    unknown: Literal["replace", "forbid", "keep", "source"] = "replace"
    extractive: bool = False
    recombine: bool = False
    unigram_weight: _Weight | None = None
    bigram_weight: _Weight | None = None
    trigram_weight: _Weight | None = None
    reordering_weight: _Weight | None = None
    beam_rules: Literal["see", "transformers"] = "see"
    early_stopping: bool | Literal["never"] = True
    first_token: NonNegativeInt | None = None
    force_end: bool = False
    fast: bool = False
    shortlist: NonNegativeInt = 4096
    inspect: bool = False
    batch_size: PositiveInt | None = None

    @model_validator(mode="after")
    def _check_limits(self) -> Self:
        if self.min_length > self.max_length:
            raise ValueError(f"min_length {self.min_length} exceeds max_length {self.max_length}")
        if self.n_best > self.beam_size:
            raise ValueError(f"n_best {self.n_best} exceeds beam_size {self.beam_size}")
        return self

    @property
    def steps(self) -> int:
        """One more than the longest summary, to see whether that would end. Equal limits cut it."""
        if self.force_end or self.beam_rules == "transformers":
            return self.max_length + (self.fixed_length or self.force_end)
        return self.max_length + (self.fixed_length or self.min_length < self.max_length)

    @property
    def feature_weights(self) -> tuple[float, ...] | None:
        """In the order of FEATURES, if any is set."""
        weights = [getattr(self, key) for key in WEIGHT_KEYS]
        return tuple(weight or 0.0 for weight in weights) if set(weights) != {None} else None

    def refuse_unused(self, given: Collection[str]) -> None:
        """Of the `given` keys, any that the other options leave without effect."""
        needs = {
            "alpha": (self.length_penalty in ("gnmt", "power"), "length_penalty=gnmt or power"),
            "beta": (self.coverage_penalty != "none", "a coverage_penalty"),
            "block_exempt": (self.block_ngrams > 0 or not self.block_exempt, "block_ngrams"),
            "early_stopping": (self.beam_rules == "transformers", "beam_rules=transformers"),
            "min_length": (not self.fixed_length or self.min_length == self.max_length, "fixed_length=false"),
            "shortlist": (self.fast, "fast"),
        }
        for key, (used, remedy) in needs.items():
            if key in given and not used:
                raise InputError(f"decoding: {key} has no effect without {remedy}")

    def within_bytes(self, text: str) -> str:
        return text if self.max_bytes is None else first_bytes(text, self.max_bytes)

    @classmethod
    def check(cls, options: dict[str, Any]) -> Self:
        """`options` by themselves: no default contradicts them."""
        return cls.parse({"max_length": MAX_TOKENS, "beam_size": _WIDEST_BEAM} | options, "decoding")

    def with_options(self, **options: Any) -> Self:
        """A limit that the caller gives holds for every source, and overrules a contradicting default."""
        overruled = {"cap_min_length": False, "fixed_length": False} if "min_length" in options else {}
        values = self.model_dump() | overruled | options
        given = self.check(options)
        if "max_length" not in options:
            values["max_length"] = max(self.max_length, given.min_length)
        elif "min_length" not in options and self.min_length >= given.max_length:
            values["min_length"] = given.max_length // 2  # Leaves room to end well.
        if "beam_size" not in options:
            values["beam_size"] = max(self.beam_size, given.n_best)
        elif "n_best" not in options:
            values["n_best"] = min(self.n_best, given.beam_size)
        return self.parse(values, "decoding")


def first_bytes(text: str, count: int) -> str:
    """The start of `text` that fits `count` bytes of UTF-8. It may end inside a word, not a character."""
    encoded = text.encode(errors="replace")
    return text if len(encoded) <= count else encoded[:count].decode(errors="ignore").rstrip()
