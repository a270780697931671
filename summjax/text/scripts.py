"""The scripts that put no space between words, as parts of a character class of `regex`."""

HAN = r"\p{Han}"
KANA = r"\p{Hiragana}\p{Katakana}"
UNSPACED_ALPHABETS = r"\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}"
"""Scores count each of their letters. A model's tokens don't: stored runs depend on that."""
FULL_WIDTH = r"\u3000-\u303f\uff00-\uffef"

IDEOGRAPH = f"[{HAN}{KANA}]"
