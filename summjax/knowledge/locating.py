"""Where a text states a triple of which only the words are known."""

import bisect
import collections
import functools
import itertools
import unicodedata

import regex

from summjax.knowledge.sentences import sentence_ranges
from summjax.knowledge.triple import Mention, Spans, Triple
from summjax.text.tokens import tokenized_by_bulk

IMPLIED = frozenset(["be", "is", "are", "was", "were", "has", "have", "of", "in", "at_time"])
"""What extractors put into a relation although the sentence lacks it."""

_WORD = regex.compile(r"(?i)-[lr][rsc]b-|(can(?=not\b)|\w+?(?=n['’]t\b)|\w+)")
_SIGN = regex.compile(r"\p{Sc}|%|(?<![\w-])-(?=\d)|(?<=\d)\.(?=\d)")
_MOST_TRIED = 200  # Sentences for each of a triple's three rarest words, so that a book takes linear time.
_BREAK = regex.compile(r"[.!?…\n]")


def plain_words(text: str) -> list[str]:
    """The same for raw text and for any tokenizer's version of it: no case and no punctuation."""
    return [_plain(word) for word in _WORD.findall(text) if word]


def comparable(triple: Triple) -> tuple[str, ...]:
    """Plain words, and the signs without which $5 would be £5, and -3.5 would be 3-5."""
    return tuple(" ".join(plain_words(part) + _SIGN.findall(part.replace("−", "-"))) for part in triple)


def _plain(word: str) -> str:
    return unicodedata.normalize("NFC", word.lower())


class WordIndex:
    """A text's plain words. A place is the number of one."""

    def __init__(self, text: str) -> None:
        self._text = text
        self._matches = [match for match in _WORD.finditer(text) if match[1]]
        self.words = [_plain(match[1]) for match in self._matches]

    @functools.cached_property
    def sentences(self) -> list[range]:
        starts = [match.start() for match in self._matches]
        ranges = sentence_ranges(self._text, tokenized_by_bulk(self._text) > 0)
        return [
            range(bisect.bisect_left(starts, start), bisect.bisect_left(starts, end)) for start, end in ranges
        ]

    def may_be_sentence(self, places: range) -> bool:
        """ "Germany won" is no sentence of "Nobody thinks Germany won"."""
        return all(map(self._has_break_before, (places.start, places.stop)))

    def in_sentence(self, triple: Triple, sentence: range) -> Mention:
        return self._mention(triple, self._find(triple, sentence))

    def anywhere(self, triple: Triple) -> Mention:
        """In the sentence that has most of its words, best in order. An argument may stand elsewhere."""
        words = set(plain_words(" ".join(triple)))
        holders = sorted(filter(None, map(self._sentences_with.get, sorted(words))), key=len)
        likely = (number for numbers in holders[:3] for number in itertools.islice(numbers, _MOST_TRIED))
        votes = {number: sum(number in numbers for numbers in holders) for number in likely}
        most = max(votes.values(), default=0)
        best = sorted(number for number, count in votes.items() if count == most)
        options = [self._find(triple, self.sentences[number]) for number in best] or [[[], [], []]]
        subject, relation, object_ = min(options, key=_disorder)
        subject = subject or self._first(triple.subject)
        return self._mention(triple, [subject, relation, object_ or self._first(triple.object)])

    def is_stated(self, triple: Triple, sentence: range) -> bool:
        """Whether the sentence has all its words, and not subject and object the other way round."""
        subject, relation, object_ = map(set, map(plain_words, triple))
        if not (subject | relation - IMPLIED | object_).issubset(self.words[sentence.start : sentence.stop]):
            return False
        starts = [places[0] for places in self._find(triple, sentence) if places]
        return len(starts) < len(triple) or not starts[2] < starts[1] < starts[0]

    @functools.cached_property
    def _sentences_with(self) -> dict[str, dict[int, None]]:
        found = collections.defaultdict[str, dict[int, None]](dict)
        for number, sentence in enumerate(self.sentences):
            for word in set(self.words[sentence.start : sentence.stop]):
                found[word][number] = None
        return found

    def _has_break_before(self, place: int) -> bool:
        if place in (0, len(self.words)):
            return True
        return bool(_BREAK.search(self._text, self._matches[place - 1].end(), self._matches[place].start()))

    def _first(self, part: str) -> list[int]:
        words = plain_words(part)
        numbers = self._sentences_with.get(max(words, key=len, default=""))
        return self._candidates(words, self.sentences[next(iter(numbers))])[0] if numbers else []

    def _find(self, triple: Triple, sentence: range) -> list[list[int]]:
        candidates = [self._candidates(plain_words(part), sentence) for part in triple]
        options = (
            [
                min(candidates[0], key=lambda subject: _distance(subject, relation)),
                relation,
                min(candidates[2], key=lambda object_: _distance(relation, object_)),
            ]
            for relation in candidates[1]
        )
        return min(options, key=_disorder)

    def _candidates(self, words: list[str], sentence: range) -> list[list[int]]:
        """The fullest, and of those the tightest, ways to find the words in their order."""
        here = self.words[sentence.start : sentence.stop]
        words = [word for word in words if word in here]
        found: list[list[int]] = []
        for start in (place for place, word in enumerate(here) if words and word == words[0]):
            found.append(places := [start])
            for word in words[1:]:
                rest = here[places[-1] + 1 :]
                places.append(places[-1] + 1 + rest.index(word) if word in rest else here.index(word))
        steps = [sum(abs(b - a - 1) for a, b in itertools.pairwise(places)) for places in found]
        tightest = [places for places, step in zip(found, steps, strict=True) if step == min(steps)]
        return [[sentence.start + place for place in places] for places in tightest] or [[]]

    def _mention(self, triple: Triple, parts: list[list[int]]) -> Mention:
        subject, relation, object_ = map(self._spans, parts)
        return Mention(triple, (subject, relation, object_))

    def _spans(self, places: list[int]) -> Spans:
        runs = (list(run) for _, run in itertools.groupby(enumerate(places), lambda pair: pair[1] - pair[0]))
        return tuple((self._matches[run[0][1]].start(), self._matches[run[-1][1]].end()) for run in runs)


def _distance(left: list[int], right: list[int]) -> tuple[bool, int]:
    """Parts in the wrong order are farther apart than any in the right one."""
    return (right[0] <= left[-1], abs(right[0] - left[-1])) if left and right else (False, 0)


def _disorder(parts: list[list[int]]) -> tuple[int, int]:
    before, after = _distance(parts[0], parts[1]), _distance(parts[1], parts[2])
    return before[0] + after[0], before[1] + after[1]
