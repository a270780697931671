"""The words of a pretrained model's text, found in its source, so that the source can spell them."""

import collections
import dataclasses
import functools
import unicodedata
from collections.abc import Callable

import regex

from summjax.text.conventions import Conventions
from summjax.text.memo import WordMemo
from summjax.text.numbers import NUMBER
from summjax.text.sentences import SENTENCE_ENDS
from summjax.text.surface import Source, Word

LOST = "\N{REPLACEMENT CHARACTER}"
"""Stands for characters that a tokenizer lacks."""

_WORD = regex.compile(rf"(\s*)((?:\p{{L}}\.){{2,}}|[\p{{L}}\p{{M}}{LOST}]+|\d+(?:[.,]\d+)*|\S)")
_OPENERS = SENTENCE_ENDS | set('"“‘:•*')
_SHORTEST_TELLING_WORD = 4
_KEYS = WordMemo(lambda word: unicodedata.normalize("NFKC", word).lower().replace(LOST, "") or LOST)


def restore(lines: list[str], text: str, round_trip: Callable[[str], str]) -> list[str]:
    """A summary's sentences with the characters, capitals and whole numbers that the source `text` has.

    `round_trip` says what the tokenizer makes of a character.
    """
    text = unicodedata.normalize("NFC", text)
    changed = {each: seen for each in set(text) if (seen := round_trip(each)) not in ("", each)}
    for character, seen in changed.items():
        if len(seen) > 1 and not character.isalpha():  # As with ½.
            lines = [line.replace(seen, character) for line in lines]
    seen_text = text.translate({ord(each): seen for each, seen in changed.items() if len(seen) == 1})
    found = list(_WORD.finditer(seen_text.rstrip()))
    words, written = [_KEYS[each[2]] for each in found], [text[each.start(2) : each.end()] for each in found]
    loses_capitals = any(line.lstrip('"“(').partition(" ")[0].islower() and line[0] != LOST for line in lines)
    source = _AlignedSource(text, words, written, False, False, Conventions(lowercase=loses_capitals))
    return [source.write(source.find(line)) for line in lines]


@dataclasses.dataclass(frozen=True)
class _AlignedSource(Source):
    def find(self, line: str) -> list[Word]:
        found, finished = list(_WORD.finditer(line)), self._finished_numbers(line)
        keys, words = [_KEYS[each[2]] for each in found], []
        for index, match in enumerate(found):
            space, own = match.groups()
            before, after = keys[max(index - 2, 0) : index], keys[index + 1 : index + 3]
            position = None if match.start(2) in finished else self._position(own, before, after)
            if position is not None:
                words.append(Word(keys[index], position, space, self._settled(own, position, before)))
            elif own.strip(LOST):
                words.append(Word(own.replace(LOST, ""), None, space))
        return words

    def _finished_numbers(self, line: str) -> set[int]:
        """The characters of its signed numbers, ranges and scores, unless they are part of a longer one."""
        places: set[int] = set()
        for number in NUMBER.finditer(line):
            if not _WORD.fullmatch(number[0]):
                copied = {each.spelling or "" for each in self._split_numbers.values()}
                if number[0] in copied or not any(number[0] in each for each in copied):
                    places.update(range(*number.span()))
        return places

    def _position(self, own: str, before: list[str], after: list[str]) -> int | None:
        """The place of this word with the most neighbours in common."""

        def neighbours(place: int) -> int:
            left, right = self.words[max(place - 3, 0) : place], self.words[place + 1 : place + 4]
            nearest = (before[-1:] == left[-1:]) + (after[:1] == right[:1])
            return nearest + sum(map(left.__contains__, before)) + sum(map(right.__contains__, after))

        def as_written(place: int) -> bool:
            return self.written[place] == own and not (own[0].isdigit() and place in self._split_numbers)

        places = self._places.get(_KEYS[own])
        if not places or all(map(as_written, places)):
            return places[0] if places else None
        best = max(places, key=lambda place: neighbours(place) + 2.5 * as_written(place))
        telling = len(own) >= _SHORTEST_TELLING_WORD or own[0].isdigit() or (LOST in own and own != LOST)
        return best if telling or as_written(best) or neighbours(best) > 1 else None

    def _settled(self, own: str, position: int, before: list[str]) -> str | None:
        """The spelling, unless the source's capital may be only that of a sentence's start."""
        written = self.written[position]
        if written.lower() == own.lower() and not own.islower():
            return own
        if position not in self._sentence_starts or before[-1:] == self.words[position - 1 : position]:
            return written
        return own if written.lower() == own and not self.conventions.lowercase else None

    @functools.cached_property
    def _places(self) -> dict[str, list[int]]:
        places = collections.defaultdict(list)
        for place, word in enumerate(self.words):
            places[word].append(place)
        return places

    @functools.cached_property
    def _sentence_starts(self) -> set[int]:
        gaps = (
            self.text[left[1] : right[0]] for left, right in zip(self.spans, self.spans[1:], strict=False)
        )
        return {
            0,
            *(place + 1 for place, gap in enumerate(gaps) if "\n" in gap or self.words[place] in _OPENERS),
        }
