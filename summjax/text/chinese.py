"""Chinese: how to know it, its two scripts, its words, its spacing and its sentences."""

import functools
import itertools
from collections.abc import Iterator, Sequence
from typing import Any, Literal

import regex

from summjax.text.scripts import FULL_WIDTH, HAN, IDEOGRAPH, KANA

Script = Literal["simplified", "traditional"]

_WIDE = f"{HAN}{KANA}{FULL_WIDTH}"
_SAMPLE_CHARACTERS = 2000
_MOST_CHARACTERS_A_SPACE = 5  # Words average under two, and phrases that a writer sets apart about ten.
_TELLING_SHARE = 0.05  # About a third of a text's characters differ between the scripts.
_CONVERSIONS = {"simplified": "t2s", "traditional": "s2tw"}

WIDE_CHARACTER = regex.compile(f"[{_WIDE}]")
COUNTED_WORD = regex.compile(rf"(?!\s)[{_WIDE}]|[^\s\x1c-\x1f{_WIDE}]+")
"""What a limit in words counts: each Chinese character or mark, and anything else between spaces."""

_IDEOGRAPHS = regex.compile(f"{IDEOGRAPH}+")
_KANA = regex.compile(f"[{KANA}]")
_OTHER_WORD = regex.compile(rf"(?V1)[\p{{L}}--{IDEOGRAPH}]+")
_SPACE_IN_CHINESE = regex.compile(rf"(?<={IDEOGRAPH})[^\S\n]+(?=[{_WIDE}])")

CLOSERS = "”’」』）》】"
_CLOSING = rf"(?:\s*(?:[{CLOSERS})]|'')){{0,6}}"
_STOP = rf"(?:[。！？｡]|(?<={IDEOGRAPH}\s?)(?:[!?]|[.．](?![.．0-9a-z]))|[!?](?![0-9A-Za-z]))"
_PAIRED = "|".join(f"{a}[^{a}{b}]{{0,200}}{b}" for a, b in ("“”", "「」", "『』", "《》", '""'))
_PAIRED_OR_END = regex.compile(rf"(?:{_PAIRED}){_CLOSING}|{_STOP}(?:\s*{_STOP})*{_CLOSING}")
_AFTER_STOP = regex.compile(rf"(?<={_STOP}{_CLOSING}\s*\"?)(?<!》)(?!\s*[，、；,;。！？的])")


def is_chinese(text: str) -> bool:
    """True if `text` has more Chinese characters than words of other scripts."""
    if text.isascii():
        return False
    sample = text[:_SAMPLE_CHARACTERS]
    characters = sum(map(len, _IDEOGRAPHS.findall(sample)))
    return characters > 0 and characters > len(_OTHER_WORD.findall(sample))


def is_segmented(text: str) -> bool:
    """True for Chinese with spaces between its words, or between all of its characters."""
    sample = text[:_SAMPLE_CHARACTERS]
    if sample.isascii() or not (spaces := len(_SPACE_IN_CHINESE.findall(sample))):
        return False
    characters = sum(map(len, _IDEOGRAPHS.findall(sample)))
    return _MOST_CHARACTERS_A_SPACE * spaces >= characters and is_chinese(sample)


def is_in_words(text: str) -> bool:
    """True for segmented Chinese, unless every character stands alone."""
    return is_segmented(text) and any(len(run) > 1 for run in _IDEOGRAPHS.findall(text[:_SAMPLE_CHARACTERS]))


def script_of(text: str) -> Script | None:
    """None where too few characters tell, and for Japanese."""
    sample = "".join(_IDEOGRAPHS.findall(text[:_SAMPLE_CHARACTERS]))
    # Each script has an old character set of its own, with two bytes a character.
    surplus = (len(sample.encode("gb2312", "ignore")) - len(sample.encode("big5", "ignore"))) // 2
    if abs(surplus) <= max(1, _TELLING_SHARE * len(sample)) or _KANA.search(sample):
        return None
    return "simplified" if surplus > 0 else "traditional"


def in_script(texts: Sequence[str], script: Script) -> list[str]:
    """Neighbouring texts converted together, since the right character may depend on the next."""
    converted = _IDEOGRAPHS.sub(lambda run: _converter(script).convert(run[0]), "".join(texts))
    return _cut_like(converted, texts)


def space_between(left: str, right: str) -> str:
    """In Chinese text, only words of other scripts and numbers need a space to stay apart."""
    word_ends = left[-1].isalnum() or (left[-1] == "." and left[0].isalpha())
    return " " if word_ends and right[0].isalnum() and not WIDE_CHARACTER.search(left[-1] + right[0]) else ""


def join(parts: list[str]) -> str:
    gaps = itertools.chain([""], map(space_between, parts, parts[1:]))
    return "".join(gap + part for gap, part in zip(gaps, parts, strict=False))


def joined(text: str) -> str:
    """`text` without the spaces that a segmenter put in. Other text stays as it is."""
    return "\n".join(join(line.split()) for line in text.splitlines()) if is_segmented(text) else text


def words(text: str) -> list[str]:
    """Jieba's words of `text`, punctuation included and spaces left out."""
    import rjieba  # Loads its dictionary, which other text doesn't need.

    # That dictionary is in Simplified characters.
    found = rjieba.cut("".join(map(_simplified, text)))
    return [word for word in _cut_like(text, found) if not word.isspace()]


def sentences(paragraph: str) -> Iterator[str]:
    """Each with its closing quotes. A title, or a quotation of up to 200 characters, is never divided."""
    marks = (match.end() for match in _PAIRED_OR_END.finditer(paragraph))
    edges = [0, *(end for end in marks if _AFTER_STOP.match(paragraph, end)), len(paragraph)]
    return (paragraph[start:end] for start, end in itertools.pairwise(edges))


def _cut_like(text: str, parts: Sequence[str]) -> list[str]:
    edges = itertools.accumulate(map(len, parts), initial=0)
    return [text[start:end] for start, end in itertools.pairwise(edges)]


@functools.cache
def _simplified(character: str) -> str:
    return in_script([character], "simplified")[0]


@functools.cache
def _converter(script: Script) -> Any:
    import opencc

    return opencc.OpenCC(_CONVERSIONS[script])
