"""From a classifier's logits to the probability that a claim is consistent."""

import dataclasses
from collections.abc import Sequence
from typing import Self

import numpy as np
from jaxtyping import Float

from summjax.base.errors import InputError
from summjax.facts.evidence import Evidence
from summjax.metrics.tokenizers import unicode_words

DEFAULT_MODEL = "facebook/bart-large-mnli"
ENGLISH_MODELS = (DEFAULT_MODEL, "cross-encoder/nli-MiniLM2-L6-H768")

WEIGHTS = {
    "bias": -3.14,
    "support": 0.15,
    "over_contradiction": 0.56,
    "excerpt": 0.83,
    "seams": -0.71,
    "scattered": -0.73,
}
"""Of a logistic regression on `Calibration.signals`, as benchmarks/facts_calibration.py fits it."""

_SUPPORTING = ("entailment", "entailed", "consistent", "correct", "supports", "supported", "true")
_SECOND_OF_TWO = ("1", "label_1")
_MOST_SEAMS = 3


@dataclasses.dataclass(frozen=True)
class Calibration:
    """An entailment model believes what has the premise's words, even spliced so as to say something else.

    So the more a claim is pieced together, the surer such a model must be. Any other is taken at its word.
    """

    supporting: int
    contradicting: int | None
    """Places among the labels. Only an entailment model has the second."""

    @classmethod
    def of(cls, name: str, labels: Sequence[str]) -> Self:
        plain = [label.casefold() for label in labels]
        known = _SUPPORTING + _SECOND_OF_TWO * (len(labels) == 2)
        places = [place for place, label in enumerate(plain) if label in known]
        if len(places) != 1 or len(labels) < 2:
            has = f"its labels are {', '.join(labels)}" if labels else "it has no classifier"
            raise InputError(
                f"{name}: can't check facts: {has}; "
                f"one of several labels must be {', '.join(_SUPPORTING)} or, of two, 1"
            )
        return cls(places[0], plain.index("contradiction") if "contradiction" in plain else None)

    def __call__(self, logits: Float[np.ndarray, "N L"], evidence: Sequence[Evidence]) -> np.ndarray:
        if self.contradicting is None:
            log_odds = self._support(logits)
        else:
            signals = self.signals(logits, evidence)
            log_odds = np.sum([weight * signals[name] for name, weight in WEIGHTS.items()], axis=0)
        return np.exp(-np.logaddexp(0, -log_odds.astype(float)))

    def signals(
        self, logits: Float[np.ndarray, "N L"], evidence: Sequence[Evidence]
    ) -> dict[str, np.ndarray]:
        runs = [_runs(found.claim, found.premise) for found in evidence]
        phrases = np.array([sum(length > 1 for length in lengths) for lengths in runs])
        return {
            "bias": np.ones(len(evidence)),
            "support": self._support(logits),
            "over_contradiction": logits[:, self.supporting] - logits[:, self.contradicting],
            "excerpt": np.array([len(lengths) == 1 and lengths[0] > 0 for lengths in runs]),
            "seams": np.clip(phrases - 1, 0, _MOST_SEAMS),
            "scattered": np.array([found.scattered for found in evidence]),
        }

    def _support(self, logits: np.ndarray) -> np.ndarray:
        others = np.delete(logits, self.supporting, axis=1)
        return logits[:, self.supporting] - np.logaddexp.reduce(others, axis=1)


def _runs(claim: str, premise: str) -> list[int]:
    """The claim as the longest runs of words copied from the premise: their lengths, and 0 for a new word."""
    words, text = unicode_words(claim), f" {' '.join(unicode_words(premise))} "
    lengths, start = [], 0
    while start < len(words):
        end = start
        while end < len(words) and f" {' '.join(words[start : end + 1])} " in text:
            end += 1
        lengths.append(end - start)
        start = max(end, start + 1)
    return lengths
