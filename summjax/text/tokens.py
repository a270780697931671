"""Penn Treebank style tokens from raw text, and the test for text that already is tokens."""

import itertools
import re
from collections.abc import Iterator, Sequence
from typing import TypeVar

import regex

from summjax.text import chinese
from summjax.text.memo import WordMemo
from summjax.text.scripts import HAN, IDEOGRAPH

T = TypeVar("T")

_ABBREVIATIONS = (
    "mr|mrs|ms|dr|prof|sen|rep|gov|gen|lt|col|sgt|capt|adm|rev|st|mt|jr|sr|vs|etc|corp|inc|ltd|co|bros|dept"
    "|jan|feb|aug|sept|oct|nov|dec|calif|fla|ave|blvd"
)
_LETTER = rf"[\w--{IDEOGRAPH}]"
_CLITIC = r"(?i:s|m|d|t|re|ve|ll)\b"
_JOINER = rf"(?:[-/&@]|\.(?=[\p{{Ll}}\d])|(?<=\d)[,:](?=\d)|’(?!{_CLITIC}))"
_MARKS = r"[\p{M}\p{Emoji_Modifier}]*"
_ANY_TOKEN = rf"""
      https?://[^\s“”]*[\w/]
    | (?:\p{{L}}{{1,2}}\.)(?:\p{{L}}\.)+(?!\w)           # U.S.  p.m.
    | (?i:{_ABBREVIATIONS})\.(?!\w) | No\.(?=\s?\d)
    | \p{{Lu}}\.(?=\s\p{{Lu}})                           # An initial.
    | (?i:n’t)\b | (?<=[\w.])’{_CLITIC}
    | {_LETTER}+(?:{_JOINER}{_LETTER}+)*(?!(?<=[nN])’[tT]\b)  # Backs off the n of n't.
    | \.{{2,}} | -{{2,}} | [^\s\x1c-\x1f]{_MARKS}
"""
# The first two branches only save plain words and Chinese characters from trying the others.
_TOKEN = regex.compile(rf"(?xV1) [A-Za-z]++(?=\ ) | {IDEOGRAPH}(?!\p{{L}}?\.){_MARKS} | {_ANY_TOKEN}")
_TOKEN_OR_PHRASE = regex.compile(rf"(?xV1) {HAN}+{_MARKS} | {_ANY_TOKEN}")
_PHRASE = regex.compile(HAN)
_IDEOGRAPH = regex.compile(IDEOGRAPH)
# Only after an initial or No. does the tokenizer look past a space.
_LOOKS_PAST_SPACE = re.compile(r"\.(?:(?<=[^a-z]\.)|(?<=No\.))\s")
_SEPARATORS = "\x1c\x1d\x1e\x1f"  # White space to `str.split`, but not to `regex`.
_PART = regex.compile(r"\S+(?:(?<=\p{Lu}\.|No\.)\s\S+)*")
_OPENING_QUOTE = regex.compile(r"""["'](?<![^\s(\[{"].)(?=\S)""")
_OPENING = {'"': "“", "'": "‘"}

# Punctuation that touches a word, where a tokenizer would have put a space.
_UNSPLIT = regex.compile(
    rf"""(?x) ["“”’] | \p{{L}}[,;:!?)](?:\s|$) | (?:^|\s)[($]\w | \d% | \p{{L}}'s\b | \p{{L}}n't\b
    | (?<![\w.])(?!(?i:{_ABBREVIATIONS})\.)\w{{2,}}\.\s*$ | {IDEOGRAPH}{{5}}"""
)
_SPLIT = regex.compile(r"(?:^|\s)(?:[.,;]|'s|n't|``|''|-lrb-|<unk>|UNK|#[#.,]*)(?=\s|$)")
_LAYOUT = re.compile(r"\.(?:\s\.)+|#(?<![^\n]#)#* (?=[A-Z])")
_INNER_STOP = re.compile(r"\.(?:(?<=[a-z]{5}\.)\s|(?<=[^\W\d]{2}\.)[\d\[\]]*+\s++[^\Wa-z\d])")
_SLICES, _SLICE_CHARACTERS = 6, (100, 600)  # The larger sample, if the smaller leaves doubt.
_SAMPLE_TEXTS, _SAMPLE_CHARACTERS = 1000, 2000


def tokenize(text: str, *, chinese_words: bool = False) -> list[str]:
    """The tokens of raw text. Quotation marks come out curly, so that they keep their direction."""
    if not chinese_words:
        return _TOKEN.findall(_curl_quotes(text))
    return [word for token in _TOKEN_OR_PHRASE.findall(_curl_quotes(text)) for word in _words(token)]


def independent_parts(text: str) -> list[str]:
    """Parts of raw text, mostly one word each, that can be tokenized one by one for the same tokens."""
    return [text] if _has_ideograph(text) else _PART.findall(text)


def splits_at_spaces(text: str) -> bool:
    """A quick test that holds for most raw texts: their `independent_parts` are `text.split()`."""
    return not (
        _LOOKS_PAST_SPACE.search(text) or _has_ideograph(text) or any(map(text.__contains__, _SEPARATORS))
    )


def token_spans(
    text: str, *, tokenized: bool, chinese_words: bool = False, most: int | None = None
) -> list[tuple[str, int, int]]:
    """Each token with its start and end in `text`."""
    if chinese_words and not tokenized:
        spans = (span for match in _TOKEN_OR_PHRASE.finditer(_curl_quotes(text)) for span in _spans(match))
        return list(itertools.islice(spans, most))
    matches = re.finditer(r"\S+", text) if tokenized else _TOKEN.finditer(_curl_quotes(text))
    return [(match[0], match.start(), match.end()) for match in itertools.islice(matches, most)]


def tokenized_evidence(text: str) -> int:
    """Above zero if `text` looks tokenized, below zero if it looks raw, and zero if nothing tells."""
    if len(text) > 2 * _SAMPLE_CHARACTERS:
        text = f"{text[:_SAMPLE_CHARACTERS]}x x{text[-_SAMPLE_CHARACTERS:]}"
    *inner, last = text.split() or [""]
    return sum(map(_INNER_EVIDENCE.__getitem__, inner)) + _evidence(last)


def tokenized_by_bulk(text: str) -> int:
    """`tokenized_evidence` where full stops inside the text count, and rows of dots and # headings don't."""
    for size in _SLICE_CHARACTERS:
        step = max(len(text) // _SLICES + 1, size)
        slices = (text[start : start + size] for start in range(0, len(text), step))
        sample = text if step == size else "x x".join([*slices, ""])
        evidence = tokenized_evidence(_LAYOUT.sub(" ", sample)) - len(_INNER_STOP.findall(sample))
        if step == size or abs(evidence) >= _SLICES:
            break
    return evidence


def _evidence(text: str) -> int:
    return len(_SPLIT.findall(text)) - len(_UNSPLIT.findall(text))


_INNER_EVIDENCE = WordMemo(
    lambda word: 0 if word.encode(errors="replace").isalpha() and word != "UNK" else _evidence(f"{word} x")
)


def mostly_raw(texts: Sequence[str]) -> bool:
    """False where hardly anything tells, as in tokenized headlines."""
    evidence = [tokenized_evidence(text) for text in spread(texts)]
    return sum(value < 0 for value in evidence) > max(
        sum(value > 0 for value in evidence), len(evidence) / 20
    )


def spread(texts: Sequence[T]) -> Sequence[T]:
    """Enough of `texts`, evenly spaced, to tell how they are written."""
    return texts[:: len(texts) // _SAMPLE_TEXTS + 1]


def _has_ideograph(text: str) -> bool:
    return not text.isascii() and bool(_IDEOGRAPH.search(text))


def _words(token: str) -> list[str]:
    return chinese.words(token) if _PHRASE.match(token) else [token]


def _spans(match: regex.Match[str]) -> Iterator[tuple[str, int, int]]:
    words = _words(match[0])
    ends = itertools.accumulate(map(len, words))
    for word, end in zip(words, ends, strict=True):
        yield word, match.start() + end - len(word), match.start() + end


def _curl_quotes(text: str) -> str:
    if '"' not in text and "'" not in text:
        return text
    return _OPENING_QUOTE.sub(lambda match: _OPENING[match[0]], text).replace('"', "”").replace("'", "’")
