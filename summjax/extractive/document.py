"""A text as sentences, with the words and positions that extractive methods judge them by."""

import dataclasses
import functools
import itertools
import math
import re
from collections.abc import Iterator
from typing import Self

import numpy as np
from numpy.typing import NDArray

from summjax.base.summarizer import Together
from summjax.extractive.budget import Size
from summjax.extractive.stop_words import STOP_WORDS
from summjax.extractive.vectors import TermCounts, Vectors
from summjax.metrics.stemming import rouge_stemmer
from summjax.metrics.texts import Ints, places
from summjax.metrics.tokenizers import ascii_words, unicode_words
from summjax.text import chinese
from summjax.text.memo import WordMemo
from summjax.text.sentences import split_sentences
from summjax.text.tokens import tokenized_evidence

_BLANK_LINE = re.compile(r"\n[^\S\n]*\n")
_CLAUSE_MARK = re.compile("[,;:，；：、]")
_LONGEST_CLAUSE, _PASSAGE = 100, 30  # In words.
_ENDING = re.compile(rf"[.!?;…。！？；．｡](?:[\s\"'*)\]{chinese.CLOSERS}]|-rrb-|\[\d+\])*$")
_BULLETS = ("- ", "* ", "•")
_LONGEST_HEADING = 120  # In bytes, so that it is 40 Chinese characters.
_MOST_HEADINGS = 2 / 3  # With more, the text is a list, or is written without stops.
_CACHED_WORDS = 2**18


_porter = rouge_stemmer("nltk")
stem = WordMemo(_porter, _CACHED_WORDS).__getitem__
_term = WordMemo(lambda word: "" if word in STOP_WORDS else _porter(word), _CACHED_WORDS).__getitem__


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

    @classmethod
    def read(cls, text: str, tokenized: bool | None = None, *, divide_run_ons: bool = True) -> Self:
        texts = text.parts if isinstance(text, Together) else (text,)
        kinds = [tokenized_evidence(part) > 0 if tokenized is None else tokenized for part in texts]
        split = list(map(split_sentences, texts, kinds))
        if divide_run_ons:
            split = [[passage for sentence in part for passage in _passages(sentence)] for part in split]
        sentences = list(itertools.chain.from_iterable(split))
        return cls(texts, sentences, np.array([len(part) for part in split], np.int64), all(kinds))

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
    def paragraphs(self) -> Ints:
        """The paragraph's number, from 0. Blank lines end paragraphs, or line breaks in a text with none."""
        # The splitter changes only white space, so the other characters tell where a sentence was.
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
        return [list(_terms(sentence)) for sentence in self.sentences]

    @functools.cached_property
    def term_counts(self) -> TermCounts:
        return TermCounts.of(map(_terms, self.sentences))

    @functools.cached_property
    def vectors(self) -> Vectors:
        return Vectors.tf_idf(self.term_counts)


def words_of(sentence: str) -> list[str]:
    if sentence.isascii():
        return ascii_words(sentence)
    if not chinese.WIDE_CHARACTER.search(sentence):
        return unicode_words(sentence)
    return [word.lower() for word in chinese.words(sentence) if word[0].isalnum()]


def _terms(sentence: str) -> Iterator[str]:
    return filter(None, map(_term, words_of(sentence)))


def _passages(sentence: str) -> list[str]:
    """A long run of words with hardly any punctuation, as in a transcript, is divided evenly."""
    if len(sentence) <= _LONGEST_CLAUSE or (sentence.isascii() and sentence.count(" ") < _LONGEST_CLAUSE):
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
    return sum(map(len, text.split()))
