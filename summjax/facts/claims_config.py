"""How a corpus becomes the claims that a fact classifier trains on."""

from typing import Annotated, Self

from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveInt, model_validator

from summjax.base.settings import Fraction, Settings

_Share = Annotated[float, Field(ge=0, le=1)]


class TranslationConfig(Settings):
    sentences: NonNegativeInt = 200
    model: str = "google-t5/t5-small"
    back_model: str = "google/flan-t5-base"
    prompts: Annotated[tuple[tuple[str, str], ...], Field(min_length=1)] = (
        ("translate English to German:", "Translate German to English:"),
        ("translate English to French:", "Translate French to English:"),
    )
    min_overlap: _Share = 0.75


class ErrorWeights(Settings):
    """How often each kind of inconsistent claim is made, beside the others."""

    entity: NonNegativeFloat = 2.0
    number: NonNegativeFloat = 2.0
    date: NonNegativeFloat = 1.0
    pronoun: NonNegativeFloat = 0.5
    negation: NonNegativeFloat = 0.7
    phrase: NonNegativeFloat = 3.0
    roles: NonNegativeFloat = 1.0
    splice: NonNegativeFloat = 4.0

    @model_validator(mode="after")
    def _some_are_made(self) -> Self:
        if not any(weight for _, weight in self):
            raise ValueError("at least one weight must be above 0")
        return self


class ClaimsConfig(Settings):
    sources: PositiveInt = 1400
    pairs_per_source: PositiveInt = 4
    source_sentences: PositiveInt = 10
    reference_share: _Share = 0.25
    min_support: _Share = 0.8
    shortened_share: _Share = 0.95
    noisy_share: _Share = 0.1
    noise: Fraction = 0.05
    errors: ErrorWeights = ErrorWeights()
    translation: TranslationConfig = TranslationConfig()
    seed: NonNegativeInt = 0
    threshold: Annotated[float, Field(gt=0, lt=1)] = 0.9
    """Real errors are subtler than made ones, so a probability this high counts as even odds."""
