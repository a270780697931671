"""The files that raters return, checked against the key and merged."""

import logging
import re
import unicodedata
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from summjax.base.errors import InputError
from summjax.data.files import PathLike
from summjax.data.formats.delimited import read_columns
from summjax.tools.rate.study import COLUMNS, CRITERIA, LETTERS, SCALE, Study

logger = logging.getLogger(__name__)

PERSON = "person"

_ZERO_DECIMALS = re.compile(r"(?<=\d)[.,]00?$")  # A spreadsheet may add them.
_YES, _NO = ("1", "yes", "true", "x"), ("", "0", "no", "false")
_BEYOND_CHANCE = 12  # Two people may well give fewer answers alike.
_SUSPICIOUS_AGREEMENT = 0.9


class Question(NamedTuple):
    rater: str
    item: int
    candidate: int | None
    """None for the choice of the person's summary, which is one question for the whole item."""
    criterion: str


Answers = dict[Question, int]
"""A point on the scale, or the place of the chosen candidate."""


def read_answers(study: Study, paths: Sequence[PathLike]) -> tuple[Answers, dict[str, PathLike]]:
    """With each rater's file. An answer that comes again counts once, and one that differs is refused."""
    answers: Answers = {}
    places: dict[Question, str] = {}
    files: dict[str, PathLike] = {}
    for path in paths:
        found = list(_answers_in(study, path))
        if all(question in answers for _, question, _ in found):
            cause = f"repeats answers from {files[found[0][1].rater]}" if found else "has no ratings"
            logger.warning(f"{path}: {cause}, and adds nothing")
        for place, question, answer in found:
            if answers.setdefault(question, answer) != answer:
                raise InputError(
                    f"{place}: {question.rater} has another answer for {question.criterion} in example "
                    f"{question.item + 1} at {places[question]}; keep only that rater's latest answers, "
                    "or, if these are two people, give one of them another name"
                )
            places[question], files[question.rater] = place, path
    if not answers:
        raise InputError("there are no ratings to read")
    return answers, files


def _answers_in(study: Study, path: PathLike) -> Iterator[tuple[str, Question, int]]:
    for line, cells in read_columns(path, COLUMNS):
        place = f"{path}, line {line}"
        study_id, rater, example, letter, *points, person = (" ".join(cell.split()) for cell in cells)
        if study_id.lower() != study.id:
            raise InputError(
                f"{place}: study is {study_id!r}, and the key's is {study.id!r}; "
                "use that study's key, or delete the row if it holds no rating"
            )
        # The page puts a quote before what a spreadsheet would run, and a spreadsheet may drop it.
        if not (rater := unicodedata.normalize("NFC", rater).removeprefix("'").casefold()):
            raise InputError(f"{place}: the rater has no name")
        item = _number(place, "example", example, range(1, len(study.items) + 1)) - 1
        letters = list(LETTERS[: len(study.items[item].candidates)])
        if letter.upper() not in letters:
            raise InputError(f"{place}: summary must be one of {', '.join(letters)}, not {letter!r}")
        candidate = letters.index(letter.upper())
        for criterion, point in zip(CRITERIA, points, strict=True):
            if point:
                question = Question(rater, item, candidate, criterion)
                yield place, question, _number(place, criterion, point, SCALE)
        if (choice := _ZERO_DECIMALS.sub("", person).lower()) in _YES:
            yield place, Question(rater, item, None, PERSON), candidate
        elif choice not in _NO:
            raise InputError(f"{place}: {PERSON} must be 1, 0 or empty, not {person!r}")


def _number(place: str, column: str, text: str, allowed: range) -> int:
    if (digits := _ZERO_DECIMALS.sub("", text).lstrip("0")) not in map(str, allowed):
        raise InputError(f"{place}: {column} must be a whole number from 1 to {allowed[-1]}, not {text!r}")
    return int(digits)


def without_copies(answers: Answers, files: dict[str, PathLike]) -> tuple[Answers, dict[str, str]]:
    """Without raters who repeat all of another's answers, or a long run of them; and whom each copies.

    Counted twice, they would pass for perfect agreement.
    """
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
