"""Numbers that describe a sentence, after Kupiec et al. (1995), Aone et al. (1999) and Lin (1999)."""

import collections
import functools
import itertools
import re
from collections.abc import Iterable, Sequence
from typing import Literal

import numpy as np

from summjax.extractive.background import Background
from summjax.extractive.budget import Budget
from summjax.extractive.centrality import LexRank
from summjax.extractive.config import SelectionConfig
from summjax.extractive.document import Document, stem
from summjax.extractive.entities import WEEKDAYS_AND_MONTHS, Entity, find_entities
from summjax.metrics.texts import Floats, Ints, ratio
from summjax.text.stop_words import STOP_WORDS

Feature = Literal[
    "position", "relative_position", "paragraph_position", "first", "long", "length", "log_terms",
    "frequency", "thematic", "likelihood", "centrality", "connectivity", "title_overlap", "novelty",
    "lexrank", "lexrank_place",
    "entities", "repeated_entities", "tf_idf", "salient", "background_likelihood",
    "cue", "number", "pronoun", "date", "quotation", "question",
]  # fmt: skip

STEPPED_FEATURES = ("position", "lexrank_place", "paragraph_position")
"""Whole numbers below `STEPS`."""
_STEP_EDGES = (1, 2, 3, 4, 5, 6, 8, 11, 15, 20, 30)
STEPS = len(_STEP_EDGES) + 1

_LEXRANK = SelectionConfig(continuous=True, damping=0.85)
_LONGEST_FRAGMENT = 5
_THEMATIC_TERMS = 10
_FIRST_PARAGRAPHS, _LAST_PARAGRAPHS = 10, 5
_CUE = re.compile(
    r"in (?:conclusion|summary|short|sum)\b|to sum|we (?:conclude|propose|show|found|find)"
    r"|this (?:paper|article|report|study)|(?:results|findings) (?:show|suggest|indicate)"
    r"|总之|總之|综上|綜上|总而言之|结果表明|結果表明|研究发现|研究發現|本文"
)
_HEADING = re.compile(
    r"(?:\d+ )*(?:abstract|summary|results|discussion|conclusions?|摘要|总结|结论|結論|结果)"
)
_PRONOUNS = "i me my we our you your he him his she her they them their 我 你 他 她 我们 他们"
_CHINESE_DATE = re.compile(r"[\d一二三四五六七八九十] ?月|(?:星期|周|週)[一二三四五六日]")
_DIGIT, _QUOTE, _QUESTION = re.compile(r"\d"), re.compile("[\"“”「」]|``|''"), re.compile("[?？]")


class Features:
    """Each `Feature` is a method that gives a number for every sentence of one text."""

    def __init__(self, document: Document, background: Background = Background()) -> None:  # noqa: B008
        self._document, self._background, self._table = document, background, document.term_counts
        self._counts = np.bincount(self._table.terms, self._table.counts)[self._table.terms]

    def table(self, names: Sequence[Feature]) -> Floats:
        """A row for each sentence, and a column for each of `names`."""
        return np.stack([getattr(self, name)() for name in names], axis=1, dtype=np.float64)

    def position(self) -> Ints:
        """In steps that widen. Fragments, such as bylines and dates, don't move the next sentence back."""
        return np.searchsorted(_STEP_EDGES, np.cumsum(self.long()) - self.long(), side="right")

    def relative_position(self) -> Floats:
        return np.arange(len(self._document)) / len(self._document)

    def paragraph_position(self) -> Ints:
        """0 to 2: initial, medial, final; 3: outside the first ten and the last five paragraphs."""
        numbers = self._document.paragraphs
        outside = (numbers >= _FIRST_PARAGRAPHS) & (numbers <= numbers[-1] - _LAST_PARAGRAPHS)
        initial, final = np.diff(numbers, prepend=-1) != 0, np.diff(numbers, append=-1) != 0
        return np.select([outside, initial, final], [3, 0, 2], 1)

    def first(self) -> np.ndarray:
        """The first sentence that is no fragment. It stands in for the title, which records don't have."""
        return np.arange(len(self._document)) == self.long().argmax()

    def long(self) -> np.ndarray:
        return self.length() > _LONGEST_FRAGMENT

    def length(self) -> Ints:
        return np.array(list(map(len, self._document.words)))

    def log_terms(self) -> Floats:
        return np.log1p(self._terms)

    def frequency(self) -> Floats:
        """The mean, over the terms, of how often the document repeats them."""
        return _relative(ratio(self._sum(self._table.counts * np.log(self._counts)), self._terms))

    def thematic(self) -> Floats:
        """How much the sentence has of the document's ten commonest terms."""
        counts = np.bincount(self._table.terms, self._table.counts)
        commonest = np.argsort(-counts, kind="stable")[:_THEMATIC_TERMS]
        return _relative(self._sum(self._counts * np.isin(self._table.terms, commonest)))

    def likelihood(self) -> Floats:
        """The sum of log P(term | document)."""
        return self._sum(self._table.counts * np.log(self._counts / max(self._terms.sum(), 1)))

    def centrality(self) -> Floats:
        """The sum of the cosines with the other sentences."""
        vectors = self._document.vectors
        others = vectors.times(np.ones(len(vectors))) - vectors.filled
        return _relative(others.round(9))  # Rounding errors must not be scaled up to 1.

    def lexrank(self) -> Floats:
        """The log of its score, weighted by position as `lexrank` does by default, over the best one's."""
        prior = (np.cumsum(self.long()) - self.long() + 1.0) ** -0.5
        return np.log(_relative(LexRank().score(self._document, prior, _LEXRANK, Budget())))

    def lexrank_place(self) -> Ints:
        """Its place by that score, in the steps of `position`."""
        places = np.argsort(np.argsort(-self.lexrank().round(9), kind="stable"))
        return np.searchsorted(_STEP_EDGES, places, side="right")

    def connectivity(self) -> Floats:
        """The terms shared with each other sentence, divided by the number of sentences."""
        return self._sum(np.bincount(self._table.terms)[self._table.terms] - 1) / len(self._document)

    def title_overlap(self) -> Floats:
        title = self._table.terms[self.first()[self._table.sentences]]
        return self._sum(np.isin(self._table.terms, title)) / max(len(title), 1)

    def novelty(self) -> Floats:
        """How much of the rest of the document the sentence introduces: the later uses of its new terms."""
        new = np.zeros(len(self._counts))
        new[np.unique(self._table.terms, return_index=True)[1]] = 1
        return _relative(self._sum(new * np.log(self._counts)))

    def entities(self) -> Ints:
        return np.array([len({entity[-1] for entity in found}) for found in self._entities])

    def repeated_entities(self) -> Floats:
        """The other mentions of the sentence's entities. Names that end in the same word are one."""
        names = [{entity[-1] for entity in found} for found in self._entities]
        mentions = collections.Counter(itertools.chain.from_iterable(names))
        return _relative(np.array([sum(mentions[name] - 1 for name in own) for own in names]))

    def tf_idf(self) -> Floats:
        """The mean over the signature terms, with the idf of the training corpus."""
        terms, idf = self.signature_terms, self._background.idf
        counts = collections.Counter(itertools.chain.from_iterable(terms))
        weights = {term: count * idf(term) for term, count in counts.items()}
        return _relative(np.array([sum(map(weights.__getitem__, own)) / max(len(own), 1) for own in terms]))

    def salient(self) -> Floats:
        """The share of terms that are among those which the training summaries favour most."""
        salient = self._background.salient.__contains__
        return ratio(np.array([sum(map(salient, terms)) for terms in self._document.terms]), self._terms)

    def background_likelihood(self) -> Floats:
        """The sum of the log share of the training documents that have the term."""
        return -np.array([sum(map(self._background.idf, terms)) for terms in self.signature_terms])

    def cue(self) -> np.ndarray:
        """A phrase such as "in conclusion", or a place right after a heading such as "Results"."""
        spaced = [" ".join(words) for words in self._document.words]
        after_heading = [False, *(bool(_HEADING.fullmatch(text)) for text in spaced[:-1])]
        return _matches(_CUE, map(str.lower, self._document.sentences)) | after_heading

    def number(self) -> np.ndarray:
        return _matches(_DIGIT, self._document.sentences)

    def pronoun(self) -> np.ndarray:
        return self._has(frozenset(_PRONOUNS.split()))

    def date(self) -> np.ndarray:
        return self._has(WEEKDAYS_AND_MONTHS) | _matches(_CHINESE_DATE, self._document.sentences)

    def quotation(self) -> np.ndarray:
        return _matches(_QUOTE, self._document.sentences)

    def question(self) -> np.ndarray:
        return _matches(_QUESTION, self._document.sentences)

    @functools.cached_property
    def signature_terms(self) -> list[list[str]]:
        """The terms, with each entity as one: its last word, which its aliases share."""
        return [
            [stem(word) for word in words if word not in STOP_WORDS and word not in merged]
            for words, found in zip(self._document.words, self._entities, strict=True)
            for merged in [{word for entity in found for word in entity[:-1]}]
        ]

    @functools.cached_property
    def _entities(self) -> list[list[Entity]]:
        return find_entities(self._document.sentences)

    @functools.cached_property
    def _terms(self) -> Floats:
        return self._sum(self._table.counts)

    def _sum(self, values: np.ndarray) -> Floats:
        return np.bincount(self._table.sentences, values, len(self._document)).astype(float)

    def _has(self, words: frozenset[str]) -> np.ndarray:
        return ~np.array(list(map(words.isdisjoint, self._document.words)))


def _matches(pattern: re.Pattern[str], texts: Iterable[str]) -> np.ndarray:
    return np.array([pattern.search(text) is not None for text in texts])


def _relative(scores: np.ndarray) -> Floats:
    """To the document's best, so that long and short documents compare."""
    return scores / (scores.max() or 1)
