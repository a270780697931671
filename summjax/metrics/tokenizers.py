"""The words that each metric counts."""

import functools
import string
import unicodedata
from collections.abc import Callable, Sequence
from typing import Any

import regex  # The standard library's `re` knows nothing of scripts.

from summjax.text.scripts import HAN, KANA, UNSPACED_ALPHABETS

Tokenizer = Callable[[str], list[str]]

_KEPT = (string.ascii_letters + string.digits).encode()
_LOWER_CASE_OR_SPACE = bytes(byte if byte in _KEPT else ord(" ") for byte in range(256)).lower()

_UNSPACED = HAN + KANA + UNSPACED_ALPHABETS
_LETTER = r"[\p{L}\p{Nd}\p{Nl}]"
_FOREIGN = rf"[[^\x00-\x7f]&&[{_LETTER}\p{{M}}]]"
_ONE_CHARACTER = rf"[{_LETTER}&&[{_UNSPACED}]]\p{{M}}*"
_RUN = rf"(?:[{_LETTER}--[{_UNSPACED}]]+\p{{M}}*)+"


def ascii_words(text: str) -> list[str]:
    """Runs of a-z and 0-9 in lower case: all that ROUGE-1.5.5 and rouge-score see."""
    return text.encode("ascii", "replace").translate(_LOWER_CASE_OR_SPACE).decode().split()


def unicode_words(text: str) -> list[str]:
    """Like `ascii_words` for every alphabet. In scripts without spaces, each character is a word."""
    if text.isascii() or not _compiled(_FOREIGN).search(text):
        return ascii_words(text)
    return _compiled(f"{_ONE_CHARACTER}|{_RUN}").findall(_normalized(text))


def characters(text: str) -> list[str]:
    return list("".join(text.split()))


def spaced_words(text: str) -> list[str]:
    """The lower-cased tokens of text that is already tokenized."""
    if text.isascii():
        return text.lower().split()
    return _compiled(rf"{_ONE_CHARACTER}|[\S--[{_LETTER}&&[{_UNSPACED}]]]+").findall(_normalized(text))


def words_and_punctuation(text: str) -> list[str]:
    """The lower-cased tokens of ordinary text."""
    return _compiled(rf"{_ONE_CHARACTER}|{_RUN}(?:[-.,'’]{_RUN})*|\S").findall(_normalized(text))


TOKENIZERS: dict[str, Tokenizer] = {
    "ascii": ascii_words,
    "unicode": unicode_words,
    "characters": characters,
    "spaces": spaced_words,
    "punctuation": words_and_punctuation,
}


def bleu_tokenizer(texts: Sequence[str]) -> str:
    """The sacrebleu tokenizer that suits most of `texts`."""
    foreign = [text for text in texts if not text.isascii()]
    for name, scripts in (("char", KANA + UNSPACED_ALPHABETS), ("zh", HAN)):
        if 2 * sum(bool(_compiled(f"[{scripts}]").search(text)) for text in foreign) > len(texts):
            return name
    return "13a"


def _normalized(text: str) -> str:
    return unicodedata.normalize("NFC", text.lower())


@functools.cache
def _compiled(pattern: str) -> Any:
    return regex.compile(pattern, regex.VERSION1)
