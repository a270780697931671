"""Sentence splitting for raw and pre-tokenized text."""

import itertools
import re
from collections.abc import Iterator, Sequence

import sentencex

from summjax.text.tokens import tokenized_evidence

SENTENCE_ENDS = frozenset(".!?。！？")
_TRAILING = SENTENCE_ENDS | {"''", "'", ")", "-rrb-"}


def split_sentences(text: str, tokenized: bool | None = None) -> list[str]:
    """The sentences of `text`, as written and in order. A line break inside a sentence becomes a space."""
    if tokenized is None:
        tokenized = tokenized_evidence(text) > 0
    if tokenized:  # Its tokenizer has already told full stops from abbreviations.
        tokens = text.split()
        return [" ".join(tokens[start:end]) for start, end in sentence_spans(tokens) if end]
    segments = sentencex.segment("en", text)
    sentences = (" ".join(line.strip() for line in segment.splitlines()).strip() for segment in segments)
    return [sentence for sentence in sentences if sentence]


def on_one_line(text: str) -> str:
    """Joins sentences with a space, or with nothing after a full-width stop."""
    return " ".join(re.sub(r"(?<=[。！？])\n", "", text).splitlines())


def sentence_spans(tokens: Sequence[str]) -> Iterator[tuple[int, int]]:
    """The start and end of each sentence, closing quotes and brackets included."""
    edges, ended = [0], False
    for index, token in enumerate(tokens):
        if ended and token not in _TRAILING:
            edges.append(index)
            ended = False
        ended = ended or token in SENTENCE_ENDS
    return itertools.pairwise([*edges, len(tokens)])
