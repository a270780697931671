"""Raters whose answers are another's. Counted twice, they would pass for perfect agreement."""

import logging

from summjax.data.files import PathLike
from summjax.tools.rate.answers import Answers

logger = logging.getLogger(__name__)

_BEYOND_CHANCE = 12  # Two people may well give fewer answers alike.
_SUSPICIOUS_AGREEMENT = 0.9


def without_copies(answers: Answers, files: dict[str, PathLike]) -> tuple[Answers, dict[str, str]]:
    """Also returns the original of each copy, which repeats all its answers or a long run of them."""
    sheets = {name: {key[1:]: answers[key] for key in answers if key.rater == name} for name in files}
    raters = sorted(sheets, key=lambda name: -len(sheets[name]))
    copies: dict[str, str] = {}
    for rank, rater in enumerate(raters):
        for other in (name for name in raters[:rank] if name not in copies):
            own, theirs = sheets[rater], sheets[other]
            equal, shared = len(own.items() & theirs.items()), len(own.keys() & theirs.keys())
            pair = f"answers of {rater} ({files[rater]}) are identical to those of {other} ({files[other]})"
            if own == theirs or equal == len(own) >= _BEYOND_CHANCE:
                logger.warning(f"The {pair}, so {rater} is left out as a copy")
                copies[rater] = other
                break
            if equal >= max(_BEYOND_CHANCE, _SUSPICIOUS_AGREEMENT * shared):
                logger.warning(f"{equal} of {shared} {pair}; leave one out unless they rated independently")
    return {question: answer for question, answer in answers.items() if question.rater not in copies}, copies
