"""A text's sentences as the parser gets them, and the test for text that it cannot read."""

import itertools
import re
from collections.abc import Iterator

import regex

from summjax.text import chinese
from summjax.text.sentences import sentences_as_written

MAX_SENTENCE_WORDS = 120
"""Anything longer is a list, a table or text without punctuation, and is read in pieces."""
MAX_SENTENCE_TOKENS = 2 * MAX_SENTENCE_WORDS
"""Only text without spaces, such as code, has more. The rest of it is not read."""

_SAMPLE_CHARACTERS = 2000
_VISIBLE = re.compile(r"\S")
_LATIN, _LETTER = regex.compile(r"\p{Latin}"), regex.compile(r"\p{L}")
_ENGLISH = re.compile(
    r"\b(?:the|of|and|to|is|was|are|were|for|with|that|on|at|by|from|has|have|it|he|she|in)\b"
)
# Frequent words of the commonest other languages in Latin letters.
_FOREIGN = re.compile(
    r"\b(?:der|die|das|und|ist|nicht|mit|eine?|den|auf|für|sich|le|les|des|et|est|une?|du|dans|pour|sur|au|que"
    r"|el|los|las|una|por|con|para|en|la|de|il|di|che|della|não|uma|com|em|het|een|van|och|att|på|się|nie|bir"
    r"|yang|của|và)\b"
)
_IN_NAMES = frozenset(["de", "la", "van", "der", "den", "di", "della", "du", "le", "el", "los", "las"])


def is_english(text: str) -> bool:
    """True unless its start shows otherwise. Names such as "Rio de Janeiro" are not enough for that."""
    sample = text[:_SAMPLE_CHARACTERS]
    if not sample.isascii() and (
        chinese.is_chinese(text) or 2 * len(_LATIN.findall(sample)) < len(_LETTER.findall(sample))
    ):
        return False
    foreign = _FOREIGN.findall(sample)
    return (
        len(set(foreign)) < 2
        or set(foreign) <= _IN_NAMES
        or len(foreign) <= 2 * len(_ENGLISH.findall(sample))
    )


def sentence_ranges(text: str, tokenized: bool, max_words: int | None = None) -> Iterator[tuple[int, int]]:
    """The start and end of each sentence that begins within the first `max_words`."""
    places = [character.start() for character in _VISIBLE.finditer(text)]
    read = count = 0  # Only white space changes, so the other characters tell where a sentence was.
    for sentence in sentences_as_written(text, tokenized):
        words = iter(sentence.split())
        while piece := list(itertools.islice(words, MAX_SENTENCE_WORDS)):
            if max_words is not None and count >= max_words:
                return
            start, read, count = places[read], read + sum(map(len, piece)), count + len(piece)
            yield start, places[read - 1] + 1
