"""A study: which examples raters see, in which order, and who wrote each summary."""

import json
import random
import secrets
import string
from collections.abc import Sequence
from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from summjax.base.errors import InputError
from summjax.base.settings import Settings
from summjax.data.files import PathLike, read_lines
from summjax.tools.rate.blinding import neutral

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
    def shuffled(cls, number: int, source: str, summaries: dict[str, str], dice: random.Random) -> Self:
        writers: dict[str, list[str]] = {}
        for system, summary in summaries.items():
            writers.setdefault(neutral(summary, source), []).append(system)
        candidates = [Candidate(text=text, systems=tuple(systems)) for text, systems in writers.items()]
        dice.shuffle(candidates)
        return cls(number=number, source=source, candidates=tuple(candidates))


class Study(Settings):
    """As JSON, this is the key."""

    format: Literal[1] = 1
    # Letters only, because a spreadsheet takes 12e4 for a number.
    id: str = Field(
        default_factory=lambda: "".join(secrets.choice(string.ascii_lowercase) for _ in range(12))
    )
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
        origin = f"{path}: not the key that `summjax rate make` wrote beside the page"
        try:
            values = json.loads("\n".join(read_lines(path)))
        except json.JSONDecodeError:
            raise InputError(origin) from None
        return cls.parse(values, origin)

    def for_raters(self) -> dict[str, Any]:
        """All that the page holds."""
        return {
            "study": self.id,
            "criteria": CRITERIA,
            "scale": list(SCALE),
            "columns": COLUMNS,
            "items": [
                {
                    "source": item.source,
                    "summaries": {
                        letter: each.text for letter, each in zip(LETTERS, item.candidates, strict=False)
                    },
                }
                for item in self.items
            ],
        }
