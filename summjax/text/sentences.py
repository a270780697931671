"""Sentence splitting for raw and pre-tokenized text."""

import itertools
from collections.abc import Iterable, Iterator, Sequence

import regex
import sentencex

from summjax.text import chinese
from summjax.text.scripts import IDEOGRAPH
from summjax.text.tokens import tokenized_evidence

SENTENCE_ENDS = frozenset(".!?。！？")
FUNCTION_WORD = regex.compile(
    r"the|an?|in|on|at|by|for|from|with|to|of|as|after|before|but|and|if|when|while|more|some|this|that|there"
    r"|over|about|under|nearly|almost|around|amid|during|despite|since|several|many|most|all|no|these|those"
    r"|it|its|he|his|she|her|they|their|we|one|two|three|four|five|six|seven|eight|nine|ten"
)
_TRAILING = SENTENCE_ENDS | {"''", "'", ")", "-rrb-", *chinese.CLOSERS}
_BREAK_IN_CHINESE = regex.compile(rf"(?<=(?:[。！？]|{IDEOGRAPH}[.!?])[{chinese.CLOSERS}\"]*)\n")
_WIDE_SPACE_BEFORE_STOP = regex.compile(r"[^\S ](?=\.)")  # sentencex panics at one after an initial.
_SURROGATE = regex.compile(r"[\ud800-\udfff]")  # Half an emoji, which sentencex and jieba refuse.
_WIDEST_WRAPPING = 120
_FULL_LINE = 0.8  # Of the widest.
_PLAIN_END = regex.compile(r"""(?<=\s\p{Ll}{3,}[.!?]["”’']?)\s+(?=["“‘']?\p{Lu})""")
_LONGEST_QUOTATION = 500  # In characters.
_LIST_NUMBER = regex.compile(r"\s*\d{1,3}\.\s*")
_NO_END = regex.compile(
    r"(?<=\b[ap]\.m\. )(?:(?:Mon|Tues|Wednes|Thurs|Fri|Satur|Sun)day|[A-Z]{1,3}T|UTC|Eastern|Pacific)\b"
    r"|(?<=\b(?:approx|vol|pp)\. )\d"
)
_AFTER_OPENING_QUOTE = regex.compile(r"""(?<=\s["“‘'])\S""")
_MARKED_HEADING = regex.compile(r"#{1,6} \p{Lu}")


def split_sentences(text: str, tokenized: bool | None = None) -> list[str]:
    """The sentences of `text`, as written and in order. Wrapped lines are joined; a heading stands alone."""
    text = text if text.isascii() else _SURROGATE.sub("\N{REPLACEMENT CHARACTER}", text)
    if chinese.is_chinese(text):
        found = (each for lines in _paragraphs(text) for each in _in_chinese_text(lines))
    elif tokenized_evidence(text) > 0 if tokenized is None else tokenized:
        found = (each for lines in _paragraphs(text, cased=False) for each in _in_tokens(lines))
    else:
        found = (each for lines in _paragraphs(text) for each in _in_spaced_text(lines))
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
    tokens = " ".join(lines).split()  # The tokenizer has already told full stops from abbreviations.
    return (" ".join(tokens[start:end]) for start, end in sentence_spans(tokens))


def _in_spaced_text(lines: list[str]) -> Iterable[str]:
    for segment in _mended(sentencex.segment("en", _WIDE_SPACE_BEFORE_STOP.sub(" ", " ".join(lines)))):
        # sentencex divides no quotation, and after an unclosed one it takes the text between two for one.
        yield from _PLAIN_END.split(segment) if len(segment) > _LONGEST_QUOTATION else [segment]


def _mended(segments: list[str]) -> Iterable[str]:
    """sentencex cuts after a list's number, in "9 a.m. Monday", and after a quote that is never closed."""
    text = "".join(segments)
    edges = (
        end - bool(_AFTER_OPENING_QUOTE.match(text, end))
        for segment, end in zip(segments[:-1], itertools.accumulate(map(len, segments)), strict=False)
        if not _LIST_NUMBER.fullmatch(segment) and not _NO_END.match(text, end)
    )
    return (text[start:end] for start, end in itertools.pairwise([0, *edges, len(text)]))


def _in_chinese_text(lines: list[str]) -> Iterable[str]:
    # sentencex parts nested closing quotes, and takes quadratic time on many quotations.
    return _in_spaced_text(lines) if all(map(str.isascii, lines)) else chinese.sentences(chinese.join(lines))


def _paragraphs(text: str, *, cased: bool = True) -> Iterator[list[str]]:
    """Runs of lines whose breaks are only wrapping."""
    lines = [line.strip() for line in text.splitlines()]
    widest = max(map(_width, lines)) if len(lines) > 1 else 0
    wrapped = widest <= _WIDEST_WRAPPING and any(end in text for end in SENTENCE_ENDS)

    def runs_on(line: str, following: str) -> bool:
        if cased and _MARKED_HEADING.match(line):
            return False
        last = line.rsplit(maxsplit=1)[-1]
        if (cased and following[0].islower()) or line[-1] in ",;-，、" or FUNCTION_WORD.fullmatch(last):
            return True
        next_word = chinese.COUNTED_WORD.findall(following[:_WIDEST_WRAPPING])[0]
        return wrapped and _width(f"{line} {next_word}") > _FULL_LINE * widest

    paragraph = []
    for line, following in itertools.pairwise([*lines, ""]):
        if line:
            paragraph.append(line)
            if not (following and runs_on(line, following)):
                yield paragraph
                paragraph = []


def _width(line: str) -> int:
    return len(line) if line.isascii() else len(line) + len(chinese.WIDE_CHARACTER.findall(line))
