"""A sentence's triples as character spans: the work of one process, and what the cache keeps."""

import itertools
import json
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from pydantic_core import from_json
from threadpoolctl import threadpool_limits

from summjax.knowledge.clauses import read_tree
from summjax.knowledge.parsing import parse
from summjax.knowledge.phrases import Phrase
from summjax.knowledge.sentences import MAX_SENTENCE_TOKENS
from summjax.knowledge.triple import Mention, Triple
from summjax.text.tokens import token_spans

_Span = tuple[int, int] | str
"""The start and end of a run of words, or a word that is only implied."""


class Sentence(NamedTuple):
    text: str
    tokenized: bool


def triple_spans(sentences: Sequence[Sentence]) -> list[str]:
    """JSON for each: its triples, as three lists of pieces."""
    tokens = [
        token_spans(text, tokenized=tokenized, most=MAX_SENTENCE_TOKENS) for text, tokenized in sentences
    ]
    encoded = []
    with threadpool_limits(1, "blas"):  # The matmuls are too small to share.
        trees = parse([[token for token, _, _ in each] for each in tokens])
        for places, tree in zip(tokens, trees, strict=True):
            found = (tuple(_spans(part, places) for part in triple) for triple in read_tree(tree))
            encoded.append(json.dumps(list(dict.fromkeys(found)), separators=(",", ":")))
    return encoded


def mentions_in(encoded: str, sentence: str, offset: int) -> Iterator[Mention]:
    """The mentions of a sentence that starts at `offset` in its text."""
    for parts in from_json(encoded):
        words, spans = [], []
        for pieces in parts:
            texts = (each if isinstance(each, str) else sentence[each[0] : each[1]] for each in pieces)
            words.append(" ".join(" ".join(texts).split()))
            spans.append(
                tuple((each[0] + offset, each[1] + offset) for each in pieces if isinstance(each, list))
            )
        yield Mention(Triple(*words), (spans[0], spans[1], spans[2]))


def _spans(words: Phrase, places: list[tuple[str, int, int]]) -> tuple[_Span, ...]:
    pieces: list[_Span] = []
    for previous, word in itertools.pairwise([words[0], *words]):
        if word.index < 0:
            pieces.append(word.text)
        elif word.index == previous.index + 1 and isinstance(run := pieces[-1], tuple):
            pieces[-1] = (run[0], places[word.index][2])
        else:
            pieces.append(places[word.index][1:])
    return tuple(pieces)
