"""A user's text as a model sees it, and a model's words as the user would write them."""

import bisect
import dataclasses
import functools
import itertools
from collections.abc import Sequence
from typing import NamedTuple

import regex

from summjax.text import chinese, subwords
from summjax.text.conventions import BRACKET_OF_NAME, DIGIT, RARE_WORD, Conventions, has_capitals
from summjax.text.lines import FUNCTION_WORD
from summjax.text.memo import WordMemo
from summjax.text.numbers import NUMBER, SIGNS
from summjax.text.scripts import IDEOGRAPH
from summjax.text.sentences import SENTENCE_ENDS, sentence_spans
from summjax.text.tokens import token_spans, tokenized_by_bulk

_STRAIGHT_QUOTES = {"``": '"', "''": '"', "`": "'"}
_CURLY_QUOTES = {"``": "“", "''": "”", "`": "‘", "'": "’"}
_NO_SPACE_BEFORE = regex.compile(r"(?i)[.,;:!?%)\]}]+|''|'|n't|'(?:s|m|d|re|ve|ll)|-r[rsc]b-")
_NO_SPACE_AFTER = regex.compile(r"[(\[{\p{Sc}]|``?|-l[rsc]b-")
_ACRONYM = regex.compile(
    r"(?![ap]\.m\.|e\.g\.|i\.e\.)(?:\p{L}\.){2,}|us|uk|un|eu|nato|opec|fbi|cia|imf|ceo|gdp"
)
_FIGURES = regex.compile(r"[\d#](?:[-\d#.,:/]*[\d#])?")
_NUMERAL = regex.compile(r"\p{N}")
_WITHIN_A_NUMBER = regex.compile(r"[%°]?[CF]?(?:to|and|x)?[^\w.]*")
_SYMBOL = regex.compile(r"[µ\p{Greek}](?!\p{Greek})")  # Its capital would mean something else.
_STEM_LETTERS = 4
_LONGEST_TOKEN = 100


class Word(NamedTuple):
    """A word of a summary, and its place in the source if it stands there too."""

    text: str
    position: int | None = None
    space: str | None = None
    """What stands before it, if the model writes its own spaces."""
    spelling: str | None = None
    """Set where that is settled already."""


@dataclasses.dataclass(frozen=True)
class Source:
    text: str
    words: list[str]
    written: list[str]
    """Each of `words` as the text spells it."""
    tokenized: bool
    truncated: bool
    conventions: Conventions

    @staticmethod
    def read(text: str, conventions: Conventions, limit: int, tokenized: bool | None = None) -> "Source":
        """The first `limit` tokens of `text`. Unless told, looks whether the text is tokenized already."""
        whole, text = text.strip(), text.strip()[: limit * _LONGEST_TOKEN]
        cut = text != whole
        if chinese.is_chinese(text):
            # Its spaces are token boundaries only to a model whose corpus had them too.
            at_spaces = conventions.tokenized and (bool(tokenized) or chinese.is_segmented(text))
            text, tokenized = text if at_spaces else chinese.joined(text), False
        else:
            at_spaces = tokenized = _is_tokenized(text, conventions) if tokenized is None else tokenized
        if at_spaces:
            tokens = written = text.split(maxsplit=limit)
        else:
            first = token_spans(
                text, tokenized=False, chinese_words=conventions.chinese_words, most=limit + 1
            )
            tokens, written = [token for token, _, _ in first], [text[start:end] for _, start, end in first]
        words = list(map(_normal_forms(conventions).__getitem__, tokens[:limit]))
        if conventions.chinese_script and _other_script(text, conventions):
            words = chinese.in_script(words, conventions.chinese_script)
        source = Source(text, words, written[:limit], tokenized, len(tokens) > limit or cut, conventions)
        return source if conventions.subwords is None else _SubwordSource.of(source, limit)

    @functools.cached_property
    def spans(self) -> list[tuple[int, int]]:
        """Where each word starts and ends in the text. Only spaces lie between them."""
        spans, end = [], 0
        for word in self.written:
            start = self.text.index(word, end)
            spans.append((start, end := start + len(word)))
        return spans

    @property
    def shows_everything(self) -> bool:
        """True if the reader can't be expected to know a corpus's placeholders for digits and rare words."""
        return not self.tokenized or (self.conventions.masked_digits and bool(DIGIT.search(self.text)))

    def write(self, words: Sequence[Word], whole_numbers: bool = True) -> str:
        """A summary in this source's own style, one sentence a line."""
        words = self._with_whole_numbers(words) if whole_numbers and DIGIT.search(self.text) else words
        several = self.conventions.several_sentences
        spans = sentence_spans([word.text for word in words]) if several else [(0, len(words))]
        return "\n".join(self._sentence(words[start:end]) for start, end in spans if end)

    def number_at(self, position: int) -> str | None:
        found = NUMBER.search(self._spelling(self._split_numbers.get(position) or Word("", position)))
        return found[0] if found else None

    def _with_whole_numbers(self, words: Sequence[Word]) -> list[Word]:
        """Copied digits bring their whole number, once, and two numbers never run together."""
        kept: list[Word] = []
        latest, end = None, 0
        for word in words:
            if word.position is None or not _NUMERAL.search(self.written[word.position]):
                if (
                    word.space is not None
                    or word.text not in SIGNS
                    or word.position not in self._split_numbers
                ):
                    kept.append(word)  # A number's sign comes only with its digits.
            elif (whole := self._split_numbers.get(word.position)) is None:
                kept.append(self._apart(kept, word))
            elif whole == latest and _WITHIN_A_NUMBER.fullmatch("".join(map(self._spelling, kept[end:]))):
                del kept[end:]  # The model is still writing the same number.
            else:
                while kept and self._spelling(kept[-1]) in DIGIT.split(self._spelling(whole))[0]:
                    word = kept.pop()  # Its sign.
                kept.append(self._apart(kept, whole._replace(space=word.space or None)))
                latest, end = whole, len(kept)
        return kept

    def _apart(self, earlier: list[Word], number: Word) -> Word:
        last = self._spelling(earlier[-1]) if earlier and number.space is None else ""
        found = NUMBER.finditer(f"{last} {self._spelling(number)}")
        return number._replace(space=", ") if any(n.start() < len(last) < n.end() for n in found) else number

    def _sentence(self, words: Sequence[Word]) -> str:
        recase = self.conventions.lowercase and self._cased
        pieces = [self._recased(word) if recase else self._spelling(word) for word in words]
        if script := _other_script(self.text, self.conventions):
            converted = zip(words, pieces, chinese.in_script(pieces, script), strict=True)
            pieces = [new if word.position is None else copied for word, copied, new in converted]
        first = next((index for index, piece in enumerate(pieces) if piece[0].isalnum()), 0)
        if recase and pieces[first].islower() and not (self._chinese or _SYMBOL.match(pieces[first])):
            pieces[first] = pieces[first][0].upper() + pieces[first][1:]
        if self._chinese and self.conventions.several_sentences and words[-1] == Word("."):
            pieces[-1] = "。"  # For the stop that `split_summary` adds.
        if self.tokenized:
            return " ".join(pieces)
        gaps = ["", *map(self._gap, words, words[1:])]
        return "".join(gap + piece for gap, piece in zip(gaps, pieces, strict=True))

    def _spelling(self, word: Word) -> str:
        if word.spelling:
            return word.spelling
        if not self.tokenized and word.space is None and word.text in self._punctuation:
            return self._punctuation[word.text]
        return word.text if word.position is None or word.text == RARE_WORD else self.written[word.position]

    def _recased(self, word: Word) -> str:
        spelling = self._spelling(word)
        if word.spelling:
            return spelling
        if word.position is None:
            if _ACRONYM.fullmatch(spelling) or (len(spelling) > 2 and spelling in self._initials):
                return spelling.upper()
            is_name = spelling[:_STEM_LETTERS] in self._name_stems  # As with China and Chinese.
            return spelling.capitalize() if is_name else spelling
        if word.position in self._sentence_starts and spelling.istitle():
            # The capital may be the sentence's and not the word's.
            fallback = word.text if FUNCTION_WORD.fullmatch(word.text) else spelling
            return fallback if "#" in word.text else self._inner_spellings.get(word.text, fallback)
        return spelling

    def _gap(self, left: Word, right: Word) -> str:
        if right.space is not None:
            return right.space
        beside_chinese = chinese.WIDE_CHARACTER.search(left.text[-1] + right.text[0])
        if self._chinese and (beside_chinese or self._segmented):
            return chinese.space_between(left.text, right.text)
        if left.position is not None and right.position == left.position + 1:
            return " " if self.spans[left.position][1] < self.spans[left.position + 1][0] else ""
        if self._chinese:
            return chinese.space_between(left.text, right.text)
        attached = _NO_SPACE_AFTER.fullmatch(left.text) or _NO_SPACE_BEFORE.fullmatch(right.text)
        return "" if attached or beside_chinese else " "

    @functools.cached_property
    def _split_numbers(self) -> dict[int, Word]:
        """The numbers that take several words, or go on past the last one read, by those words' positions."""
        (starts, ends), numbers = zip(*self.spans, strict=True), dict[int, Word]()
        for found in NUMBER.finditer(self.text, 0, ends[-1] + _LONGEST_TOKEN):
            places = range(bisect.bisect(ends, found.start()), bisect.bisect_left(starts, found.end()))
            if len(places) > 1 or (places and found.end() > ends[-1]):
                spelling = self.text[starts[places[0]] : max(ends[places[-1]], found.end())]
                numbers |= dict.fromkeys(places, Word("0", places[-1], spelling=spelling.replace("\n", " ")))
        return numbers

    @functools.cached_property
    def _punctuation(self) -> dict[str, str]:
        curly = "“" in self.text or ('"' not in self.text and regex.search(IDEOGRAPH, self.text))
        return BRACKET_OF_NAME | (_CURLY_QUOTES if curly else _STRAIGHT_QUOTES)

    @functools.cached_property
    def _chinese(self) -> bool:
        return chinese.is_chinese(self.text)

    @functools.cached_property
    def _segmented(self) -> bool:
        return chinese.is_segmented(self.text)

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
        return {word: self.written[index] for index, word in enumerate(self.words) if index not in starts}

    @functools.cached_property
    def _name_stems(self) -> set[str]:
        names = (word for word, written in self._inner_spellings.items() if written.istitle())
        return {name[:_STEM_LETTERS] for name in names if len(name) >= _STEM_LETTERS}

    @functools.cached_property
    def _initials(self) -> set[str]:
        """The first letters of each run of capitalized words, in lower case."""
        firsts = (word[0] for word in self.written)
        return set("".join(first if first.isupper() else " " for first in firsts).lower().split())


@dataclasses.dataclass(frozen=True)
class _SubwordSource(Source):
    """Its `words` are pieces, each with the span of the whole word that owns it."""

    whole: Source
    owners: list[int]

    @classmethod
    def of(cls, whole: Source, limit: int) -> Source:
        divided = list(map(whole.conventions.pieces, whole.words))
        pieces = [piece for each in divided for piece in each]
        owners = [owner for owner, each in enumerate(divided) for _ in each][:limit]
        written = [whole.written[owner] for owner in owners]
        truncated = whole.truncated or len(pieces) > limit
        return cls(
            whole.text, pieces[:limit], written, whole.tokenized, truncated, whole.conventions, whole, owners
        )

    @functools.cached_property
    def spans(self) -> list[tuple[int, int]]:
        return [self.whole.spans[owner] for owner in self.owners]

    def write(self, words: Sequence[Word], whole_numbers: bool = True) -> str:
        starts = [index for index, word in enumerate(words) if not (index and subwords.continues(word.text))]
        edges = itertools.pairwise([*starts, len(words)])
        copies_numbers = whole_numbers or self.conventions.masked_digits
        return self.whole.write([self._assemble(words[a:b], copies_numbers) for a, b in edges], whole_numbers)

    def _assemble(self, pieces: Sequence[Word], copies_numbers: bool) -> Word:
        text = "".join(subwords.spelling(piece.text) for piece in pieces)
        copied = [(piece, self.owners[piece.position]) for piece in pieces if piece.position is not None]
        for _, owner in copied:
            if self.whole.words[owner] == text:
                return Word(text, owner)
        if "#" not in text and text in self.whole.words:
            return Word(text, self.whole.words.index(text))
        owners = (owner for piece, owner in copied if copies_numbers and _FIGURES.search(piece.text))
        number = next(filter(None, map(self.whole.number_at, owners)), None)
        return Word(_FIGURES.sub(lambda _: number, text) if number else text)


@functools.lru_cache(maxsize=8)
def _normal_forms(conventions: Conventions) -> WordMemo[str]:
    return WordMemo(conventions.normalize)


def _other_script(text: str, conventions: Conventions) -> chinese.Script | None:
    """The script of `text`, if the model was trained on the other one."""
    script = conventions.chinese_script and chinese.script_of(text)
    return script if script != conventions.chinese_script else None


def _is_tokenized(text: str, conventions: Conventions) -> bool:
    evidence = tokenized_by_bulk(text)
    return evidence > 0 or (evidence == 0 and conventions.tokenized and not has_capitals(text))
