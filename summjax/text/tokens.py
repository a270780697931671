"""Penn Treebank style tokens from raw text, and the test for text that already is tokens."""

from collections.abc import Sequence
from typing import TypeVar

import regex

T = TypeVar("T")

IDEOGRAPH = r"[\p{Han}\p{Hiragana}\p{Katakana}]"

_ABBREVIATIONS = (
    "mr|mrs|ms|dr|prof|sen|rep|gov|gen|lt|col|sgt|capt|adm|rev|st|mt|jr|sr|vs|etc|corp|inc|ltd|co|bros|dept"
    "|jan|feb|aug|sept|oct|nov|dec|calif|fla|ave|blvd"
)
_LETTER = rf"[\w--{IDEOGRAPH}]"
_CLITIC = r"(?i:s|m|d|t|re|ve|ll)\b"
_JOINER = rf"(?:[-/&@]|\.(?=[\p{{Ll}}\d])|(?<=\d)[,:](?=\d)|’(?!{_CLITIC}))"
_TOKEN = regex.compile(
    rf"""(?xV1)
      https?://[^\s“”]*[\w/]
    | (?:\p{{L}}{{1,2}}\.)(?:\p{{L}}\.)+(?!\w)           # U.S.  p.m.
    | (?i:{_ABBREVIATIONS})\.(?!\w) | No\.(?=\s?\d)
    | \p{{Lu}}\.(?=\s\p{{Lu}})                           # An initial.
    | (?i:n’t)\b | (?<=[\w.])’{_CLITIC}
    | {_LETTER}+(?:{_JOINER}{_LETTER}+)*(?!(?<=[nN])’[tT]\b)  # Backs off the n of n't.
    | \.{{2,}} | -{{2,}} | [^\s\x1c-\x1f][\p{{M}}\p{{Emoji_Modifier}}]*
    """
)
_OPENING_QUOTE = regex.compile(r"""(?<![^\s(\[{"])["'](?=\S)""")
_OPENING, _CLOSING = {'"': "“", "'": "‘"}, str.maketrans({'"': "”", "'": "’"})

# Punctuation that touches a word, where a tokenizer would have put a space.
_UNSPLIT = regex.compile(
    rf"""(?x) ["“”’] | \p{{L}}[,;:!?)](?:\s|$) | (?:^|\s)[($]\w | \d% | \p{{L}}'s\b | \p{{L}}n't\b
    | (?<![\w.])(?!(?i:{_ABBREVIATIONS})\.)\w{{2,}}\.\s*$ | {IDEOGRAPH}{{5}}"""
)
_SPLIT = regex.compile(r"(?:^|\s)(?:[.,;]|'s|n't|``|''|-lrb-|<unk>|UNK|#[#.,]*)(?=\s|$)")
_SAMPLE_TEXTS, _SAMPLE_CHARACTERS = 1000, 2000


def tokenize(text: str) -> list[str]:
    """The tokens of raw text. Quotation marks come out curly, so that they keep their direction."""
    return _TOKEN.findall(_curl_quotes(text))


def token_spans(text: str, *, tokenized: bool) -> list[tuple[str, int, int]]:
    """Each token with its start and end in `text`."""
    matches = regex.finditer(r"\S+", text) if tokenized else _TOKEN.finditer(_curl_quotes(text))
    return [(match[0], *match.span()) for match in matches]


def tokenized_evidence(text: str) -> int:
    """Above zero if `text` looks tokenized, below zero if it looks raw, and zero if nothing tells."""
    if len(text) > 2 * _SAMPLE_CHARACTERS:
        text = f"{text[:_SAMPLE_CHARACTERS]}x x{text[-_SAMPLE_CHARACTERS:]}"
    return len(_SPLIT.findall(text)) - len(_UNSPLIT.findall(text))


def mostly_raw(texts: Sequence[str]) -> bool:
    """False where hardly anything tells, as in tokenized headlines."""
    evidence = [tokenized_evidence(text) for text in spread(texts)]
    return sum(value < 0 for value in evidence) > max(
        sum(value > 0 for value in evidence), len(evidence) / 20
    )


def spread(texts: Sequence[T]) -> Sequence[T]:
    """Enough of `texts`, evenly spaced, to tell how they are written."""
    return texts[:: len(texts) // _SAMPLE_TEXTS + 1]


def _curl_quotes(text: str) -> str:
    if '"' not in text and "'" not in text:
        return text
    return _OPENING_QUOTE.sub(lambda match: _OPENING[match[0]], text).translate(_CLOSING)
