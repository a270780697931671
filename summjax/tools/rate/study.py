"""A study: which examples raters see, in which order, and who wrote each summary."""

import random
import string
from collections.abc import Sequence
from typing import Annotated, Any, Literal, Self

from pydantic import Field, ValidationError, model_validator

from summjax.base.errors import InputError
from summjax.base.settings import Settings
from summjax.data.files import PathLike, read_lines
from summjax.tools.rate.blinding import legend, neutral, readable

REFERENCE = "reference"
LETTERS = string.ascii_uppercase
SCALE = range(1, 6)
CRITERIA = {
    "coherence": "Is it well formed and easy to follow?",
    "informativeness": "Does it give the main points of the source?",
    "factual_correctness": "Does the source support everything that it says?",
}
COLUMNS = ("study", "rater", "example", "summary", *CRITERIA, "person")
"""Those of the file that a rater returns."""


class Candidate(Settings):
    """Systems that wrote the same words share one, so that the rater judges them once and alike."""

    text: str
    systems: Annotated[tuple[str, ...], Field(min_length=1)]


class Item(Settings):
    number: int
    """In the split, from 1."""
    source: str
    candidates: Annotated[tuple[Candidate, ...], Field(min_length=1, max_length=len(LETTERS))]

    @classmethod
    def shuffled(cls, number: int, source: str, summaries: dict[str, str], rng: random.Random) -> Self:
        writers: dict[str, list[str]] = {}
        for system, summary in summaries.items():
            writers.setdefault(neutral(summary, source), []).append(system)
        candidates = [Candidate(text=text, systems=tuple(systems)) for text, systems in writers.items()]
        rng.shuffle(candidates)
        return cls(number=number, source=source, candidates=tuple(candidates))

    def for_raters(self) -> dict[str, Any]:
        source, texts = readable(self.source), [candidate.text for candidate in self.candidates]
        summaries = dict(zip(LETTERS, texts, strict=False))
        return {"source": source, "summaries": summaries, "legend": legend([source, *texts])}


class Study(Settings):
    """As JSON, this is the key."""

    format: Literal[1] = 1
    # Letters only, because a spreadsheet takes 12e4 for a number.
    id: str = Field(default_factory=lambda: "".join(random.SystemRandom().choices(LETTERS.lower(), k=12)))
    data: str
    seed: int
    systems: Sequence[str]
    """The models, and then the reference."""
    items: Sequence[Item]

    @model_validator(mode="after")
    def _check_systems(self) -> Self:
        for item in self.items:
            writers = sorted(system for candidate in item.candidates for system in candidate.systems)
            if writers != sorted({*self.systems, REFERENCE}):
                raise ValueError(f"example {item.number} does not have one summary of each system")
        return self

    @classmethod
    def read(cls, path: PathLike) -> Self:
        try:
            return cls.model_validate_json("\n".join(read_lines(path)))
        except ValidationError:
            raise InputError(f"{path}: not the key that `summjax rate make` wrote beside the page") from None

    def for_raters(self) -> dict[str, Any]:
        """All that the page holds."""
        items = [item.for_raters() for item in self.items]
        return {"study": self.id, "criteria": CRITERIA, "scale": [*SCALE], "columns": COLUMNS, "items": items}
