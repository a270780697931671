"""A text as sentences, with the words and positions that extractive methods judge them by."""

import dataclasses
import functools
import itertools
import math
import re
from collections.abc import Callable, Iterator
from typing import Self

import numpy as np
import Stemmer
from numpy.typing import NDArray

from summjax.base.summarizer import Together
from summjax.extractive.budget import Size
from summjax.extractive.vectors import TermCounts, Vectors
from summjax.metrics.stemming import rouge_stemmer
from summjax.metrics.texts import Ints, places
from summjax.metrics.tokenizers import ascii_words, unicode_words
from summjax.text import chinese
from summjax.text.lines import HYPHENS, is_contents_line
from summjax.text.memo import WordMemo
from summjax.text.sentences import split_sentences
from summjax.text.stop_words import stop_words_of
from summjax.text.tokens import tokenized_by_bulk

_BLANK_LINE = re.compile(r"\n[^\S\n]*\n")
_CLAUSE_MARK = re.compile("[,;:，；：、]")
_LONGEST_CLAUSE, _PASSAGE = 100, 30  # In words.
_ENDING = re.compile(rf"[.!?;…。！？；．｡](?:[\s\"'*)\]{chinese.CLOSERS}]|-rrb-|\[\d+\])*$")
_BULLETS = ("- ", "* ", "•")
_LONGEST_HEADING = 120  # In bytes, so that it is 40 Chinese characters.
_MOST_HEADINGS = 2 / 3  # With more, the text is a list, or is written without stops.
_CACHED_WORDS = 2**18
_WORD = re.compile(r"(?!\W*(?:[IVX]{1,4}|[ivx]{1,4}|[A-Za-z])[.)]\W*$)(?:-[lr][rsc]b-|[\W\d_])*+.", re.I)
"""Matches unless a sentence has no letter but that of a list's item or of a bracket's name."""
_PAGE = re.compile(r" (\d{1,4})$")
_FEWEST_CONTENTS_LINES = 3

_porter = rouge_stemmer("nltk")
stem = WordMemo(_porter, _CACHED_WORDS).__getitem__


@dataclasses.dataclass(frozen=True)
class Document:
    """One text, or several that get one summary. Each property has an entry for each sentence."""

    texts: tuple[str, ...]
    sentences: list[str]
    """As written."""
    sentence_counts: Ints
    """How many of them each text has."""
    tokenized: bool
    references: tuple[str, ...] = ()
    language: str = "en"

    @classmethod
    def read(
        cls, text: str, tokenized: bool | None = None, language: str = "en", *, divide_run_ons: bool = True
    ) -> Self:
        texts = text.parts if isinstance(text, Together) else (text,)
        kinds = [tokenized_by_bulk(part) > 0 if tokenized is None else tokenized for part in texts]
        split = [split_sentences(part, kind, language) for part, kind in zip(texts, kinds, strict=True)]
        if divide_run_ons:
            split = [list(itertools.chain.from_iterable(map(_passages, part))) for part in split]
        sentences = list(itertools.chain.from_iterable(split))
        return cls(texts, sentences, np.array(list(map(len, split)), np.int64), all(kinds), language=language)

    def __len__(self) -> int:
        return len(self.sentences)

    @functools.cached_property
    def positions(self) -> Ints:
        """From 0, within the sentence's own text."""
        return places(self.sentence_counts)

    @functools.cached_property
    def headings(self) -> NDArray[np.bool_]:
        """Titles, bylines and the like: short lines without a stop, other than the last of a text."""
        found = [sentence[-1] != "." and _like_heading(sentence) for sentence in self.sentences]
        if not 0 < sum(found) <= _MOST_HEADINGS * len(self):
            return np.zeros(len(self), bool)
        return np.array(found) & np.append(self.positions[1:] > 0, False)

    @functools.cached_property
    def pickable(self) -> NDArray[np.bool_]:
        """False for a fragment without words, such as "1." or "* * *", and in a table of contents."""
        worded = np.array(list(map(bool, map(_WORD.match, self.sentences))), bool)
        if len(self) == 1 and not worded[0]:
            return np.array([self.sentences[0][-1].isdigit()])  # The whole text is a number.
        worded[_contents(self.sentences)] = False
        return worded

    @functools.cached_property
    def paragraphs(self) -> Ints:
        """The paragraph's number, from 0. Blank lines end paragraphs, or line breaks in a text with none."""
        # Only white space and hyphens have changed, so the other characters tell where a sentence was.
        sizes = [
            _visible(paragraph)
            for text in map(str.strip, self.texts)
            for paragraph in (_BLANK_LINE.split(text) if _BLANK_LINE.search(text) else text.split("\n"))
        ]
        lengths = np.array([_visible(sentence) for sentence in self.sentences], np.int64)
        return np.cumsum(np.isin(np.cumsum(lengths) - lengths, np.cumsum([0, *sizes]))) - 1

    @functools.cached_property
    def words(self) -> list[list[str]]:
        """In lower case, without punctuation."""
        return [words_of(sentence) for sentence in self.sentences]

    @functools.cached_property
    def terms(self) -> list[list[str]]:
        """The stems of the words that are not stop words."""
        return list(map(list, self._terms()))

    @functools.cached_property
    def term_counts(self) -> TermCounts:
        return TermCounts.of(self._terms())

    @functools.cached_property
    def vectors(self) -> Vectors:
        return Vectors.tf_idf(self.term_counts)

    def _terms(self) -> Iterator[Iterator[str]]:
        term = term_finder(self.language)
        return (filter(None, map(term, words)) for words in map(words_of, self.sentences))


@functools.cache
def stemmer(language: str) -> Callable[[str], str]:
    """Snowball's where it has one. Trained extractors depend on Porter's for English."""
    try:
        return (
            _porter if language == "en" else Stemmer.Stemmer({"nb": "no"}.get(language, language), 0).stemWord
        )
    except KeyError:
        return str


@functools.cache
def term_finder(language: str) -> Callable[[str], str]:
    """Gives a word's stem, or nothing for a stop word."""
    stop_words, stem_of = stop_words_of(language), stemmer(language)
    return WordMemo(lambda word: "" if word in stop_words else stem_of(word), _CACHED_WORDS).__getitem__


def words_of(sentence: str) -> list[str]:
    if sentence.isascii():
        return ascii_words(sentence)
    if not chinese.WIDE_CHARACTER.search(sentence):
        return unicode_words(sentence)
    return [word.lower() for word in chinese.words(sentence) if word[0].isalnum()]


def _contents(sentences: list[str]) -> list[int]:
    """The places of lines with leaders, of runs of headings with rising page numbers, and of their title."""
    unstopped = [
        (place, line) for place, line in enumerate(sentences) if line[-1].isalnum() or line.endswith(". .")
    ]
    found = {place for place, line in unstopped if is_contents_line(line)}
    pages = {
        place: int(page[1])
        for place, line in unstopped
        if _like_heading(line) and (page := _PAGE.search(line))
    }
    for first in pages:
        run = range(first, first + _FEWEST_CONTENTS_LINES)
        if all(0 < pages.get(place, 0) <= pages.get(place + 1, 0) for place in run[:-1]):
            found.update(run)
    titles = (place for place, line in unstopped if place + 1 in found and len(line.split()) <= 3)
    return [*found, *titles]


def _passages(sentence: str) -> list[str]:
    """A long run of words with hardly any punctuation, as in a transcript, is divided evenly."""
    # A Chinese character takes two bytes more than a letter, and counts as a word.
    wide = 0 if sentence.isascii() else (len(sentence.encode()) - len(sentence)) // 2
    if sentence.count(" ") + wide < _LONGEST_CLAUSE // 2:
        return [sentence]
    words = Size.of(sentence).words
    if words <= _LONGEST_CLAUSE * (len(_CLAUSE_MARK.findall(sentence)) + 1):
        return [sentence]
    step = math.ceil(words / math.ceil(words / _PASSAGE))
    starts = [
        word.start() for word in itertools.islice(chinese.COUNTED_WORD.finditer(sentence), 0, None, step)
    ]
    return [sentence[start:end].strip() for start, end in itertools.pairwise([*starts, len(sentence)])]


def _like_heading(sentence: str) -> bool:
    if sentence.startswith(_BULLETS):
        return False
    return len(sentence.encode(errors="replace")) <= _LONGEST_HEADING and not _ENDING.search(sentence)


def _visible(text: str) -> int:
    return sum(map(len, text.split())) - sum(map(text.count, HYPHENS))
