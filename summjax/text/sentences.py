"""Sentence splitting for raw and pre-tokenized text."""

import itertools
import re
from collections.abc import Iterable, Iterator, Sequence

import regex

from summjax.text import chinese
from summjax.text.boundaries import raw_sentences
from summjax.text.lines import HYPHENS, dehyphenated, paragraphs
from summjax.text.scripts import IDEOGRAPH
from summjax.text.stop_words import language_code
from summjax.text.tokens import tokenized_by_bulk

SENTENCE_ENDS = frozenset(".!?。！？")
_TRAILING = SENTENCE_ENDS | {"''", "'", ")", "-rrb-", *chinese.CLOSERS}
_END, _TRAILER = "".join(sorted(SENTENCE_ENDS)), "|".join(map(re.escape, sorted(_TRAILING)))
_END_OF_TOKENS = re.compile(rf"[{_END}](?<![^ ].)(?: (?:{_TRAILER})(?![^ ]))*+ ")
_BREAK_IN_CHINESE = regex.compile(rf"(?<=(?:[。！？]|{IDEOGRAPH}[.!?])[{chinese.CLOSERS}\"]*)\n")
_SURROGATE = re.compile(r"[\ud800-\udfff]")  # Half an emoji, which sentencex and jieba refuse.
_NO_BROKEN_WORD = re.compile(rf"\n(?:(?<![^\W_][{HYPHENS}]\n)|(?![^\W_]))")


def split_sentences(text: str, tokenized: bool | None = None, language: str | None = None) -> list[str]:
    """The sentences of `text`, in order. Wrapped lines and the words that they broke are joined."""
    found = sentences_as_written(text, tokenized, language)
    if "\n" not in "".join(found):
        return found
    # A break is left where a word has three lines.
    return [sentence.replace("\n", "") for sentence in dehyphenated(found)]


def sentences_as_written(text: str, tokenized: bool | None = None, language: str | None = None) -> list[str]:
    """Only white space changes: a line break stays after a word's hyphen, and any other becomes a space."""
    text = text if text.isascii() else _SURROGATE.sub("\N{REPLACEMENT CHARACTER}", text)
    code, all_chinese = language_code(language or "en"), chinese.is_chinese(text)
    tokenized = not all_chinese and (tokenized_by_bulk(text) > 0 if tokenized is None else tokenized)
    found: list[str] = []
    for lines in paragraphs(text):
        if tokenized:
            found += _in_tokens(lines)
        elif chinese.is_chinese(paragraph := _NO_BROKEN_WORD.sub(" ", "\n".join(lines))):
            found += chinese.sentences(chinese.join(lines))
        else:
            found += raw_sentences(paragraph, code)
    return list(filter(None, map(str.strip, found)))


def on_one_line(text: str) -> str:
    """Joins sentences with a space, or with nothing after a Chinese one."""
    return " ".join(_BREAK_IN_CHINESE.sub("", text).splitlines())


def sentence_spans(tokens: Sequence[str]) -> Iterator[tuple[int, int]]:
    """The start and end of each sentence, closing quotes and brackets included."""
    edges = [0]
    for index in itertools.compress(itertools.count(), map(SENTENCE_ENDS.__contains__, tokens)):
        if index >= edges[-1]:
            while index < len(tokens) and tokens[index] in _TRAILING:
                index += 1
            if index == len(tokens):
                break
            edges.append(index)
    return itertools.pairwise([*edges, len(tokens)])


def _in_tokens(lines: list[str]) -> Iterable[str]:
    """The sentences of `sentence_spans`, found without making a string of each token."""
    text = " ".join(lines)
    if "  " in text or not text.isprintable():
        text = " ".join(text.split())
    edges = [0, *(match.end() for match in _END_OF_TOKENS.finditer(text)), len(text)]
    return (text[start:end] for start, end in itertools.pairwise(edges))
