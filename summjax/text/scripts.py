"""Writing systems: which a text is in, and those with no spaces as parts of a character class of `regex`."""

import collections
import unicodedata
from collections.abc import Iterable

import regex

HAN = r"\p{Han}"
KANA = r"\p{Hiragana}\p{Katakana}"
UNSPACED_ALPHABETS = r"\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}"
"""Scores count each of their letters. A model's tokens don't: stored runs depend on that."""
FULL_WIDTH = r"\u3000-\u303f\uff00-\uffef"

IDEOGRAPH = f"[{HAN}{KANA}]"

_WORD = regex.compile(rf"(?V1){IDEOGRAPH}|\p{{L}}[\p{{L}}\p{{M}}--{IDEOGRAPH}]{{0,9}}")
_NOT_LATIN = regex.compile(r"(?V1)[\p{L}--\p{Latin}]")


def count_scripts(text: str) -> collections.Counter[str]:
    """How many words it has in LATIN, CYRILLIC, CJK and so on. Each ideograph counts as a word."""
    firsts = (word[0] for word in _WORD.findall(unicodedata.normalize("NFKC", text)))
    return collections.Counter(unicodedata.name(letter, "?").split()[0] for letter in firsts)


def common_scripts(words: Iterable[str], enough: float = float("inf")) -> frozenset[str]:
    """Those that a twentieth of the `words` are in, or `enough` of them."""
    counts = count_scripts(" ".join(words))
    return frozenset(name for name, count in counts.items() if count >= min(counts.total() / 20, enough))


def is_mostly_in(text: str, scripts: frozenset[str]) -> bool:
    if "LATIN" in scripts and (text.isascii() or not _NOT_LATIN.search(text)):
        return True
    counts = count_scripts(text)
    return 2 * sum(counts[name] for name in scripts) >= counts.total()
