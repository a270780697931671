"""The few sentences of an article that a claim must be judged against."""

import collections
import itertools
import math
from collections.abc import Iterator, Set
from typing import NamedTuple

import regex

from summjax.metrics.stemming import perl_stem
from summjax.metrics.tokenizers import unicode_words
from summjax.text.conventions import has_capitals
from summjax.text.prose import Truecaser, capitalized, detokenized
from summjax.text.sentences import split_sentences
from summjax.text.stop_words import STOP_WORDS

_MOST_SENTENCES = 3
_LONGEST_PASSAGE = 400  # In characters, as are the next three.
_LONGEST_CLAIM = 600
_LONGEST_PREMISE = 800
_SHORT_ARTICLE = 300
_MINOR_WEIGHT = 0.3  # Of a stop word or a pair of words, beside a word that says something.

_MISSING_SPACE = regex.compile(r"""(?<=\w\w[.!?]["”]?)(?=\p{Lu}[\p{Ll} ])|(?<=\w\w[.!?])(?=“)""")
_PIECE = regex.compile(rf"\S.{{0,{_LONGEST_PASSAGE // 2}}}(?!\S)|\S{{1,{_LONGEST_PASSAGE // 2}}}")
_REFERS_BACK = regex.compile(r"(?i)^\W*(?:\w+\W+){0,3}(?:he|she|it|they|his|her|its|their|this|these)\b")
_SYMBOL = regex.compile(r"""\w+|[^\w\s"'“”‘’]""")

Feature = str | tuple[str, str]


class Evidence(NamedTuple):
    """A model reads the pair (`premise`, `claim`)."""

    premise: str
    """The sentences that cover the claim, in the article's order."""
    claim: str
    """With the article's capitals if it had none, and ordinary spacing."""
    sentence: str
    """The one that covers most, as the article writes it. Empty if the article is."""
    verbatim: bool
    """Whether the claim is that whole sentence."""
    scattered: bool
    """Whether some of the claim's words stand only in other sentences."""


class Article:
    """An index of a text's sentences. Making it, and each search, take time linear in the text's length."""

    def __init__(self, text: str) -> None:
        sentences = split_sentences(_MISSING_SPACE.sub(" ", text))
        self._whole = set(sentences)
        self.passages = [passage for sentence in sentences for passage in _passages(sentence)]
        self._prose = [detokenized(passage) for passage in self.passages]
        self._truecaser = Truecaser(self._prose)
        self._is_short = sum(map(len, self._prose)) <= _SHORT_ARTICLE
        self._places: dict[Feature, list[int]] = collections.defaultdict(list)
        for place, passage in enumerate(self._prose):
            for feature in _features(passage):
                self._places[feature].append(place)

    def evidence(self, claim: str) -> Evidence:
        """For one sentence of a summary."""
        claim = detokenized(claim)
        if not self.passages:
            return Evidence("", claim, "", verbatim=False, scattered=False)
        chosen = self._cover(claim)
        best, scattered = chosen[0], len(chosen) > 1
        claim = capitalized(self._truecaser.restore(claim, self._prose[best]))
        if best and _REFERS_BACK.match(self._prose[best]):
            chosen.append(best - 1)
        if self._is_short:
            chosen = list(range(len(self.passages)))
        sizes = itertools.accumulate(len(self._prose[place]) for place in chosen)
        kept = {place for place, size in zip(chosen, sizes, strict=True) if size <= _LONGEST_PREMISE}
        premise = " ".join(capitalized(self._prose[place]) for place in sorted(kept))
        verbatim = self.passages[best] in self._whole and _symbols(claim) == _symbols(self._prose[best])
        return Evidence(premise, claim, self.passages[best], verbatim, scattered)

    def _cover(self, claim: str) -> list[int]:
        """The best sentence, then each time the one that adds most of the words that are still missing."""
        wanted = [feature for feature in _features(claim) if feature in self._places]
        chosen: list[int] = []
        while len(chosen) < _MOST_SENTENCES and (not chosen or any(map(_is_content, wanted))):
            gains: dict[int, float] = collections.defaultdict(float, {0: 0.0})
            for feature in wanted:
                places = self._places[feature]
                weight = math.log1p(len(self.passages) / len(places))
                for place in places:
                    gains[place] += weight if _is_content(feature) else _MINOR_WEIGHT * weight
            # Among equals, the nearest to the best sentence is likeliest to be about the same thing.
            anchor = chosen[0] if chosen else 0
            chosen.append(max(gains, key=lambda place: (gains[place], -abs(place - anchor), -place)))
            covered = _features(self._prose[chosen[-1]])
            wanted = [feature for feature in wanted if feature not in covered]
        return chosen


def claims_of(summary: str) -> list[str]:
    """A summary's sentences. Punctuation alone claims nothing."""
    # Without capitals nothing tells a wrapped line from a sentence that lacks its full stop.
    parts = [summary] if has_capitals(summary) else summary.splitlines()
    sentences = (sentence for part in parts for sentence in split_sentences(part))
    claims = (claim for sentence in sentences for claim in _passages(sentence, _LONGEST_CLAIM))
    return [claim for claim in claims if any(map(str.isalnum, claim))]


def _passages(sentence: str, longest: int = _LONGEST_PASSAGE) -> Iterator[str]:
    """A text with no full stops, such as a transcript, is read in overlapping windows."""
    if len(sentence) <= longest:
        yield sentence
    else:
        for first, second in itertools.pairwise(_PIECE.finditer(sentence)):
            yield sentence[first.start() : second.end()]


def _features(text: str) -> Set[Feature]:
    """In a fixed order, so that sums over them are the same in every process."""
    words = [word if word in STOP_WORDS else perl_stem(word) for word in unicode_words(text)]
    features: list[Feature] = [*words, *itertools.pairwise(words)]
    return dict.fromkeys(features).keys()


def _is_content(feature: Feature) -> bool:
    return isinstance(feature, str) and feature not in STOP_WORDS


def _symbols(sentence: str) -> list[str]:
    return _SYMBOL.findall(sentence.lower().rstrip(".\"'”’ "))
