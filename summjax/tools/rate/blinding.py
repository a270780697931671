"""One way of writing for every summary, so that case, spacing and punctuation tell no system from another."""

import unicodedata

import regex

from summjax.facts.prose import untokenized
from summjax.text import chinese

_PLAIN = (
    {full_width: chr(full_width - 0xFEE0) for full_width in range(0xFF01, 0xFF5F)}
    | str.maketrans("„「『」』‘’。｡", "“““””`'..")
    | str.maketrans({"…": "..."})
)
_FULL_WIDTH = dict(zip(",;:!?().–", [*"，；：！？（）。", "——"], strict=True))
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
    (r"[+*=|]", r" \g<0> "),
    (r"(?<=[,;:!?)])(?=\p{L})|(?<=\w)(?=\()|(?<=\.\.\.)(?=\w)", " "),
    (r"<?\bunk\b>?", "[?]"),
]
_OPEN_LINE = regex.compile(r"""(?<![.!?;:,][ "”'`)]*)(?<=\S) *\n""")
_LAST_STOP = regex.compile(r"[. ]+(?=”?$)")
_CHINESE_MARK = regex.compile(r"(?<![0-9a-z])[.,:]|[.,:](?![0-9a-z])|[;!?()–](?!\])")
_CHINESE_SPACE = regex.compile(r"(?<![0-9a-z%]) | (?![0-9a-z])|(?<=\d) (?=\d)")


def neutral(summary: str, source: str) -> str:
    """In lower case, on one line, with ordinary spacing, one kind of quotes and no final stop."""
    text = unicodedata.normalize("NFC", summary).translate(_PLAIN).lower().strip()
    text = " ".join(_OPEN_LINE.sub(". ", "\n".join(text.splitlines())).split())
    text = untokenized(_substituted(text, _QUOTES))
    text = _LAST_STOP.sub("", untokenized(_substituted(text, _SPACING)))
    if not chinese.is_chinese(source):
        return text
    widened = _CHINESE_MARK.sub(lambda mark: _FULL_WIDTH[mark[0]], text.replace("...", "…"))
    return _CHINESE_SPACE.sub("", widened)


def _substituted(text: str, rules: list[tuple[str, str]]) -> str:
    for pattern, replacement in rules:
        text = regex.sub(pattern, replacement, text)
    return text
