"""Texts as raters see them: no case, spacing, punctuation or layout tells one system from another."""

import html
import unicodedata

import regex

from summjax.text import chinese
from summjax.text.conventions import BRACKET_OF_NAME
from summjax.text.prose import detokenized
from summjax.text.tokens import tokenized_by_bulk

_PLAIN = {full_width: chr(full_width - 0xFEE0) for full_width in range(0xFF01, 0xFF5F)}
_PLAIN |= str.maketrans(dict(zip("„「『」』‘’。｡…", [*"“““””`'..", "..."], strict=True)))
_FULL_WIDTH = dict(zip(",;:!?().–", [*"，；：！？（）。", "——"], strict=True))
_UNKNOWN = r"<unk>|\[unk\]|\bunk\b"
_ESCAPE = regex.compile(r"(?i)-[lr][rsc]b-|&#?\w+;")
_MASKED_NUMBER = regex.compile(r"(?<![\w#])#++(?:s|st|nd|rd|th)?(?!\w)")
_LIST_MARKER = r"[*·>—]|--|[-–+](?![\d.#\p{Sc}])|\(? ?(?:\d\d?|[a-h]) ?\)|\d\d? ?[.、](?!\d)|new ?:"
_LAYOUT = [
    (r"</?(?:[nqpst]|[uo]l|li|br ?/?)>|(?<!\w)[•‣⁃▪■●◦►▶✓✔]", "\n"),
    (r"[\u00ad\u200b\u200e\u200f\u2060\ufeff]|\*\*|</?(?:[biu]|em|strong)>|\\(?=[/*])", ""),
    (rf"(?m)(?:^ *|(?<=(?:\w{{3}}| )[.!?] ))(?:(?:{_LIST_MARKER}) *)+", ""),
]
_CLITIC = r"(?:s|m|d|re|ve|ll|\d\ds?)\b"
_QUOTES = [
    ("``", "“"),
    ("''", "”"),
    (rf"(?:`|(?<![\w.)])'(?!{_CLITIC}))(.+?)'(?!\w)", r"“\1”"),
    (r'(?<![^ (])"(?=\w)', "“"),
    (r'(?<=\S)"(?=[ .,;:!?)]|$)|"$', "”"),
    (r'(?<=“[^"“”]*)"', "”"),
    (r'"([^"“”]*)["”]', r"“\1”"),  # Only now, where spacing tells nothing, are they paired from the left.
    ('"', "“"),
]
_SPACING = [
    (r"(?<=\d)–(?=\d)", "-"),
    (r"(?: ?(?:--+|[–—―]) ?| - )+", " – "),
    ("“ ", "“"),
    (r"(?<![ (“])“", " “"),
    (" ?”", "”"),
    (r"”(?=\w)", "” "),
    (r" ?/ ?", "/"),
    (r"[+*=|&]", r" \g<0> "),
    (r"\b(can|gon|wan|got) (not|na|ta)\b", r"\1\2"),
    (r"(?<=\p{L})(?=\p{Sc})", " "),
    (r"(?<=[,;:!?)])(?=\p{L})|(?<=\w)(?=\()|(?<=\.\.\.)(?=\w)", " "),
    (_UNKNOWN, "[?]"),
]
_LONE_QUOTE = regex.compile(r"(?<!s) ' ")
_OPEN_LINE = regex.compile(r"""(?<![.!?;:,][ "”'`)]*)(?<=\S) *\n""")
_LAST_STOP = regex.compile(r"[.,;: ]+(?=”?$)")
_CHINESE_MARK = regex.compile(r"(?<![0-9a-z])[.,:]|[.,:](?![0-9a-z])|[;!?()–](?!\])")
_CHINESE_SPACE = regex.compile(r"(?<![0-9a-z%]) | (?![0-9a-z])|(?<=\d) (?=\d)")


def neutral(summary: str, source: str) -> str:
    """In lower case, on one line, with ordinary spacing, one kind of quotes, no bullets and no final stop."""
    text = unicodedata.normalize("NFC", _unescaped(summary)).translate(_PLAIN).lower()
    text = _substituted("\n".join(map(str.strip, text.splitlines())), _LAYOUT).strip()
    text = " ".join(_OPEN_LINE.sub(". ", text).split())
    text = detokenized(_substituted(text, _QUOTES))
    text = _LAST_STOP.sub("", detokenized(_substituted(text, _SPACING)))
    if _masks_digits(source):
        text = regex.sub(r"\d", "#", text)
    if not chinese.is_chinese(source):
        return text
    widened = _CHINESE_MARK.sub(lambda mark: _FULL_WIDTH[mark[0]], text.replace("...", "…"))
    return _CHINESE_SPACE.sub("", widened)


def readable(source: str) -> str:
    """Without a tokenizer's spaces, but for those around a single quote, which may open or close."""
    text = _unescaped(source)
    if tokenized_by_bulk(source) > 0:
        text = "\n".join(" ' ".join(map(detokenized, _LONE_QUOTE.split(line))) for line in text.splitlines())
    return regex.sub(f"(?i){_UNKNOWN}", "[?]", text)


def legend(texts: list[str]) -> str:
    """Explains the placeholders that they hold."""
    unknown = "[?] stands for a missing word. " * any("[?]" in text for text in texts)
    return (unknown + "Each # stands for a hidden digit." * any(map(_masks_digits, texts))).strip()


def _unescaped(text: str) -> str:
    return _ESCAPE.sub(lambda name: BRACKET_OF_NAME.get(name[0].lower()) or html.unescape(name[0]), text)


def _masks_digits(text: str) -> bool:
    return bool(_MASKED_NUMBER.search(text)) and not regex.search(r"\d", text)


def _substituted(text: str, rules: list[tuple[str, str]]) -> str:
    for pattern, replacement in rules:
        text = regex.sub(pattern, replacement, text)
    return text
