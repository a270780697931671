"""A user's text as a model sees it, and a model's words as the user would write them."""

import dataclasses
import functools
from collections.abc import Sequence
from typing import NamedTuple, Self

import regex

from summjax.text.conventions import BRACKET_OF_NAME, RARE_WORD, Conventions, has_capitals
from summjax.text.sentences import SENTENCE_ENDS, sentence_spans
from summjax.text.tokens import IDEOGRAPH, token_spans, tokenized_evidence

_STRAIGHT_QUOTES = {"``": '"', "''": '"', "`": "'"}
_CURLY_QUOTES = {"``": "“", "''": "”", "`": "‘", "'": "’"}
_NO_SPACE_BEFORE = regex.compile(r"(?i)[.,;:!?%)\]}]+|''|'|n't|'(?:s|m|d|re|ve|ll)|-r[rsc]b-")
_NO_SPACE_AFTER = regex.compile(r"[(\[{\p{Sc}]|``?|-l[rsc]b-")
_UNSPACED_SCRIPT = regex.compile(rf"{IDEOGRAPH}|[\u3000-\u303f\uff00-\uffef]")
_ACRONYM = regex.compile(
    r"(?![ap]\.m\.|e\.g\.|i\.e\.)(?:\p{L}\.){2,}|us|uk|un|eu|nato|opec|fbi|cia|imf|ceo|gdp"
)
_FUNCTION_WORD = regex.compile(
    r"the|an?|in|on|at|by|for|from|with|to|of|as|after|before|but|and|if|when|while|more|some|this|that|there"
    r"|over|about|under|nearly|almost|around|amid|during|despite|since|several|many|most|all|no|these|those"
    r"|it|its|he|his|she|her|they|their|we|one|two|three|four|five|six|seven|eight|nine|ten"
)
_STEM_LETTERS = 4
_LONGEST_TOKEN = 100


class Word(NamedTuple):
    """A word of a summary, and its place in the source if it stands there too."""

    text: str
    position: int | None = None


@dataclasses.dataclass(frozen=True)
class Source:
    text: str
    words: list[str]
    spans: list[tuple[int, int]]
    tokenized: bool
    truncated: bool
    conventions: Conventions

    @classmethod
    def read(cls, text: str, conventions: Conventions, limit: int, tokenized: bool | None = None) -> Self:
        """The first `limit` tokens of `text`. Unless told, looks whether the text is tokenized already."""
        whole, text = text.strip(), text.strip()[: limit * _LONGEST_TOKEN]
        if tokenized is None:
            evidence = tokenized_evidence(text)
            tokenized = evidence > 0 or (evidence == 0 and conventions.tokenized and not has_capitals(text))
        tokens = token_spans(text, tokenized=tokenized)
        words = [conventions.normalize(token) for token, _, _ in tokens[:limit]]
        spans = [(start, end) for _, start, end in tokens[:limit]]
        return cls(text, words, spans, tokenized, len(tokens) > limit or text != whole, conventions)

    @property
    def shows_everything(self) -> bool:
        """True if the reader can't be expected to know a corpus's placeholders for digits and rare words."""
        return not self.tokenized or (self.conventions.masked_digits and any(map(str.isdigit, self.text)))

    def write(self, words: Sequence[Word]) -> str:
        """A summary in this source's own style, one sentence a line."""
        several = self.conventions.several_sentences
        spans = sentence_spans([word.text for word in words]) if several else [(0, len(words))]
        return "\n".join(self._sentence(words[start:end]) for start, end in spans if end)

    def _sentence(self, words: Sequence[Word]) -> str:
        recase = self.conventions.lowercase and self._cased
        pieces = [self._recased(word) if recase else self._spelling(word) for word in words]
        first = next((index for index, piece in enumerate(pieces) if piece[0].isalnum()), 0)
        if recase and pieces[first].islower():
            pieces[first] = pieces[first][0].upper() + pieces[first][1:]
        gaps = ["", *map(self._gap, words, words[1:])]
        return "".join(gap + piece for gap, piece in zip(gaps, pieces, strict=True))

    def _spelling(self, word: Word) -> str:
        if not self.tokenized and word.text in self._punctuation:
            return self._punctuation[word.text]
        return word.text if word.position is None or word.text == RARE_WORD else self._written(word.position)

    def _recased(self, word: Word) -> str:
        spelling = self._spelling(word)
        if word.position is None:
            if _ACRONYM.fullmatch(spelling) or (len(spelling) > 2 and spelling in self._initials):
                return spelling.upper()
            is_name = spelling[:_STEM_LETTERS] in self._name_stems  # As with China and Chinese.
            return spelling.capitalize() if is_name else spelling
        if word.position in self._sentence_starts and spelling.istitle():
            # The capital may be the sentence's and not the word's.
            fallback = word.text if _FUNCTION_WORD.fullmatch(word.text) else spelling
            return fallback if "#" in word.text else self._inner_spellings.get(word.text, fallback)
        return spelling

    def _gap(self, left: Word, right: Word) -> str:
        if self.tokenized:
            return " "
        if left.position is not None and right.position == left.position + 1:
            return " " if self.spans[left.position][1] < self.spans[left.position + 1][0] else ""
        attached = _NO_SPACE_AFTER.fullmatch(left.text) or _NO_SPACE_BEFORE.fullmatch(right.text)
        return "" if attached or _UNSPACED_SCRIPT.search(left.text[-1] + right.text[0]) else " "

    def _written(self, position: int) -> str:
        return self.text[slice(*self.spans[position])]

    @functools.cached_property
    def _punctuation(self) -> dict[str, str]:
        curly = "“" in self.text or ('"' not in self.text and regex.search(IDEOGRAPH, self.text))
        return BRACKET_OF_NAME | (_CURLY_QUOTES if curly else _STRAIGHT_QUOTES)

    @functools.cached_property
    def _cased(self) -> bool:
        return has_capitals(self.text)

    @functools.cached_property
    def _sentence_starts(self) -> set[int]:
        openers = SENTENCE_ENDS | {"``"}
        return {0, *(index + 1 for index, word in enumerate(self.words) if word in openers)}

    @functools.cached_property
    def _inner_spellings(self) -> dict[str, str]:
        starts = self._sentence_starts
        return {word: self._written(index) for index, word in enumerate(self.words) if index not in starts}

    @functools.cached_property
    def _name_stems(self) -> set[str]:
        names = (word for word, written in self._inner_spellings.items() if written.istitle())
        return {name[:_STEM_LETTERS] for name in names if len(name) >= _STEM_LETTERS}

    @functools.cached_property
    def _initials(self) -> set[str]:
        """The first letters of each run of capitalized words, in lower case."""
        firsts = (self.text[start] for start, _ in self.spans)
        return set("".join(first if first.isupper() else " " for first in firsts).lower().split())
