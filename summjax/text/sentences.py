"""Sentence splitting for raw and pre-tokenized text."""

import itertools
from collections.abc import Iterable, Iterator, Sequence

import regex
import sentencex

from summjax.text import chinese
from summjax.text.scripts import IDEOGRAPH
from summjax.text.tokens import tokenized_evidence

SENTENCE_ENDS = frozenset(".!?。！？")
_TRAILING = SENTENCE_ENDS | {"''", "'", ")", "-rrb-", *chinese.CLOSERS}
_BREAK_IN_CHINESE = regex.compile(rf"(?<=(?:[。！？]|{IDEOGRAPH}[.!?])[{chinese.CLOSERS}\"]*)\n")


def split_sentences(text: str, tokenized: bool | None = None) -> list[str]:
    """The sentences of `text`, as written and in order. A line break inside a sentence becomes a space."""
    if chinese.is_chinese(text):
        found = (sentence.strip() for each in chinese.paragraphs(text) for sentence in _in_chinese_text(each))
        return list(filter(None, found))
    if tokenized is None:
        tokenized = tokenized_evidence(text) > 0
    if tokenized:  # Its tokenizer has already told full stops from abbreviations.
        tokens = text.split()
        return [" ".join(tokens[start:end]) for start, end in sentence_spans(tokens) if end]
    segments = sentencex.segment("en", text)
    sentences = (" ".join(line.strip() for line in segment.splitlines()).strip() for segment in segments)
    return [sentence for sentence in sentences if sentence]


def on_one_line(text: str) -> str:
    """Joins sentences with a space, or with nothing after a Chinese one."""
    return " ".join(_BREAK_IN_CHINESE.sub("", text).splitlines())


def sentence_spans(tokens: Sequence[str]) -> Iterator[tuple[int, int]]:
    """The start and end of each sentence, closing quotes and brackets included."""
    edges, ended = [0], False
    for index, token in enumerate(tokens):
        if ended and token not in _TRAILING:
            edges.append(index)
            ended = False
        ended = ended or token in SENTENCE_ENDS
    return itertools.pairwise([*edges, len(tokens)])


def _in_chinese_text(paragraph: str) -> Iterable[str]:
    # sentencex parts nested closing quotes, and takes quadratic time on many quotations.
    return sentencex.segment("en", paragraph) if paragraph.isascii() else chinese.sentences(paragraph)
