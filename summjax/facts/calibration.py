"""From a classifier's logits to the probability that a claim is consistent."""

import dataclasses
from collections.abc import Sequence

import numpy as np
from jaxtyping import Float

from summjax.errors import InputError
from summjax.facts.evidence import Evidence

DEFAULT_MODEL = "cross-encoder/nli-MiniLM2-L6-H768"

_SUPPORTING = ("entailment", "entailed", "consistent", "correct", "supports", "supported", "true")
_SECOND_OF_TWO = ("1", "label_1")


@dataclasses.dataclass(frozen=True)
class Calibration:
    label: int
    """The place of the label that means support."""

    def __call__(self, logits: Float[np.ndarray, "N L"], evidence: Sequence[Evidence]) -> np.ndarray:
        others = np.logaddexp.reduce(np.delete(logits, self.label, axis=1), axis=1)
        return np.exp(-np.logaddexp(0, others - logits[:, self.label]))


def calibration_of(name: str, labels: Sequence[str]) -> Calibration:
    known = _SUPPORTING + _SECOND_OF_TWO * (len(labels) == 2)
    places = [place for place, label in enumerate(labels) if label.casefold() in known]
    if len(places) != 1 or len(labels) < 2:
        has = f"its labels are {', '.join(labels)}" if labels else "it has no classifier"
        raise InputError(
            f"{name}: can't check facts: {has}; one of several labels must be {', '.join(_SUPPORTING)} or 1"
        )
    return Calibration(places[0])
