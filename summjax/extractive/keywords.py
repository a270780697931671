"""TextRank's keywords (Mihalcea and Tarau 2004), with stop words in place of its parts of speech."""

import collections
import itertools
import math
import re
from collections.abc import Iterator

import numpy as np

from summjax.base.errors import InputError
from summjax.extractive.config import SelectionConfig
from summjax.extractive.document import Document, stemmer
from summjax.extractive.pagerank import pagerank
from summjax.metrics.tokenizers import unicode_words
from summjax.text import chinese
from summjax.text.stop_words import language_code, stop_words_of
from summjax.text.tokens import tokenize

_LONGEST_PHRASE = 4
_KEPT_SHARE = 1 / 3
_CHANCE_SHARE = 1 / 10
_SHORT_FORM = re.compile(r"(?:\w|[ap]\.m|e\.g|i\.e|mrs?|ms|dr|prof)\.")
_NUMBERS = frozenset(["two", "three", "four", "five", "six", "seven", "eight", "nine", "ten"])
_NAME = re.compile(r"(?<![\w.])(?:[A-Za-z]{1,8}(?:\+\+|#)(?:\d\d)?|[A-Z]\+|\.NET)(?![\w+#])")
_DESIGNATOR = re.compile(r"(?:[A-Z]\d{0,2}|[b-z]|\d{1,3}|[IVX]{2,4})\.?")
_DESIGNATED = re.compile(r"vitamin|hepatitis|influenza|type|plan|series|formula|group|class|stage|phase")
_TERM = re.compile(r"[^\W\d_]..*|\.NET|\d+[A-Z]\w*|[B-HJ-Z]", re.DOTALL)
_ELISION = re.compile(r"(?i)(?:[a-z]|qu|\w+ll)['’](?=\w)")
_NO_ACRONYMS = frozenset(
    ["unk", "the", "and", "not", "very", "never", "all", "must", "should", "am", "is", "no"]
)
_ELIDING = ("ca", "fr", "it")


def keywords(
    text: str, count: int = 10, *, tokenized: bool | None = None, language: str | None = None
) -> list[str]:
    """At most `count` words and phrases of `text`, as first written, the most important first."""
    if count < 1:
        raise InputError(f"count must be at least 1, not {count}")
    if not isinstance(text, str):
        raise InputError(f"keywords takes one string, not {type(text).__name__}")
    document = Document.read(text, tokenized, code := language_code(language or "en"))
    sentences = [
        _tokens(sentence, document) for sentence in itertools.compress(document.sentences, document.pickable)
    ]
    sentences = list(_with_designators(sentences, code))
    term_of = {token: _term(token, code) for token in set(itertools.chain.from_iterable(sentences))}
    ranks = word_ranks([list(filter(None, map(term_of.get, tokens))) for tokens in sentences])
    kept = _kept_terms([[term_of[token] for token in tokens] for tokens in sentences], ranks, count)

    written: dict[tuple[str, ...], list[str]] = {}
    occurrences: collections.Counter[tuple[str, ...]] = collections.Counter()
    for phrase in (phrase for tokens in sentences for phrase in _phrases(tokens, term_of, kept)):
        terms = tuple(term_of[token] for token in phrase)
        written.setdefault(terms, phrase)
        occurrences[terms] += 1

    def weight(terms: tuple[str, ...]) -> float:
        """Words that met once by chance count as one word, and a recurring phrase as all of its own."""
        return sum(ranks[term] for term in terms) / (len(terms) if occurrences[terms] == 1 else 1)

    uses = collections.Counter(term_of[token] for tokens in sentences for token in tokens)

    def is_fixed(terms: tuple[str, ...]) -> bool:
        """In a long text, any common words meet now and then."""
        return len(terms) == 1 or occurrences[terms] >= _CHANCE_SHARE * max(uses[term] for term in terms)

    found, covered = list[str](), set[str]()
    for terms in sorted(filter(is_fixed, written), key=weight, reverse=True):
        new = len(set(terms) - covered)
        if len(found) < count and (new > len(terms) / 2 or (new and occurrences[terms] > 1)):
            found.append(_join(written[terms]))
            covered.update(terms)
    return found


def word_ranks(sentences: list[list[str]]) -> dict[str, float]:
    """PageRank over terms, with an edge between those that follow each other."""
    terms = dict.fromkeys(itertools.chain.from_iterable(sentences))
    if not terms:
        return {}
    numbers = {term: number for number, term in enumerate(terms)}
    pairs = {(numbers[a], numbers[b]) for each in sentences for a, b in itertools.pairwise(each) if a != b}
    starts, ends = np.array(list(pairs | {(b, a) for a, b in pairs}), np.int64).reshape(-1, 2).T
    ranks = pagerank(
        lambda ranks: np.bincount(ends, ranks[starts], len(terms)).astype(float),
        len(terms),
        SelectionConfig().damping,
    )
    return dict(zip(terms, ranks.round(12).tolist(), strict=True))


def _kept_terms(sentences: list[list[str]], ranks: dict[str, float], count: int) -> set[str]:
    """The best third, and the terms that stand beside one of those more than once."""
    ranked = sorted(ranks, key=lambda term: -ranks[term])
    best = set(ranked[: max(math.ceil(_KEPT_SHARE * len(ranked)), count)])
    pairs = collections.Counter(
        pair for terms in sentences for pair in itertools.pairwise(terms) if all(pair)
    )
    return best.union(*(pair for pair, times in pairs.items() if times > 1 and not best.isdisjoint(pair)))


def _tokens(sentence: str, document: Document) -> list[str]:
    """A name such as "C++" is one. Where all is in capitals, they mark no acronym."""
    if chinese.is_chinese(sentence):
        return chinese.words(sentence)
    if document.language in _ELIDING:
        sentence = _ELISION.sub(", ", sentence)
    plain, names = _NAME.split(sentence), _NAME.findall(sentence)
    tokens = []
    for part, name in zip(plain, [*names, ","], strict=True):
        tokens += [*(part.split() if document.tokenized else tokenize(part)), name]
    if sentence.isupper():
        return [
            token.lower() if token.lower() in stop_words_of(document.language) else token for token in tokens
        ]
    return tokens


def _with_designators(sentences: list[list[str]], language: str) -> Iterator[list[str]]:
    """Makes one token of "vitamin D", and of any word with such a letter or number if they recur together."""
    pairs = collections.Counter(
        (word.lower(), designator.rstrip("."))
        for tokens in sentences
        for word, designator in itertools.pairwise(tokens)
        if _DESIGNATOR.fullmatch(designator) and _term(word, language)
        if designator != "I" or word in ("War", "Type", "type", "Phase", "phase")
    )
    for tokens in sentences:
        joined = tokens[:1]
        for word, token in itertools.pairwise(tokens):
            times = pairs[word.lower(), token.rstrip(".")]
            recurs = times > 1 and (word[0].isupper() or token[0].isalpha())
            if recurs or (times and _DESIGNATED.fullmatch(word.lower())):
                joined[-1] += f" {token.rstrip('.')}"
            else:
                joined.append(token)
        yield joined


def _term(token: str, language: str) -> str:
    """Empty for a token that can't be a keyword."""
    word, stop_words = token.lower().replace("’", "'"), stop_words_of(language)
    if not _TERM.fullmatch(token) or word in _NUMBERS or _SHORT_FORM.fullmatch(word):
        return ""
    if word in stop_words or (word.isascii() and stop_words.issuperset(unicode_words(word))):
        is_acronym = token.isupper() and word not in _NO_ACRONYMS
        return token.replace(".", "") if is_acronym else ""
    return stemmer(language)(word)


def _phrases(tokens: list[str], term_of: dict[str, str], kept: set[str]) -> Iterator[list[str]]:
    for is_kept, group in itertools.groupby(tokens, lambda token: term_of[token] in kept):
        if is_kept:
            run = list(group)
            distinct = len({term_of[token] for token in run}) == len(run)
            yield from [run] if distinct and len(run) <= _LONGEST_PHRASE else ([token] for token in run)


def _join(words: list[str]) -> str:
    """Only beside Chinese is there no space."""
    gaps = ("" if chinese.WIDE_CHARACTER.search(a[-1] + b[0]) else " " for a, b in itertools.pairwise(words))
    return words[0] + "".join(map(str.__add__, gaps, words[1:]))
