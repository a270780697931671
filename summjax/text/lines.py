"""Which line breaks only wrap a paragraph, judged by the bulk of the lines, and the words that they broke."""

import collections
import dataclasses
import functools
import itertools
import re
import statistics
from collections.abc import Iterator
from typing import NamedTuple

from summjax.text import chinese

FUNCTION_WORD = re.compile(
    r"the|an?|in|on|at|by|for|from|with|to|of|as|after|before|but|and|if|when|while|more|some|this|that|there"
    r"|over|about|under|nearly|almost|around|amid|during|despite|since|several|many|most|all|no|these|those"
    r"|it|its|he|his|she|her|they|their|we|one|two|three|four|five|six|seven|eight|nine|ten"
)
_PAGE = r"(?:p\. ?|[A-Z]-|\d{1,4}[–-])?\d{1,4}|[ivx]{1,5}|[IVX]{2,5}"
_PAGE_REFERENCE = re.compile(rf"(?:(?:(?:[.·_] ?){{4}}|… ?…)\s?\s?|\t)(?:{_PAGE})$|(?: \.){{6}}$")
HYPHENS = "-‐\N{SOFT HYPHEN}"

_NARROW, _WIDEST = 55, 132  # Columns. Verse and lists are narrow, and nobody wraps wider.
_FULL = 0.8  # Of the usual width.
_LONGEST_PAGE_REFERENCE = 20
_STOP = re.compile(r"[.!?。！？।؟]")
_ENDS_SENTENCE = re.compile(rf"{_STOP.pattern}[\"')\]*{chinese.CLOSERS}»“]{{0,3}}$")
_SENTENCE_START = re.compile(r"[.!?] +([^\W\d])")
_DANGLING = re.compile(r"the|an?|of|to|and|or|in|on|at|by|for|from|with|its|their|Mrs?\.|Ms\.|Dr\.|Prof\.")
_ITEM = re.compile(
    r"[-*+–] |[•◦▪‣●]|\(?(?:\d\d?|[a-z]|[ivx]{2,4})\) |\d\d?\. "  # Of a list,
    r"|\[?\d\d?:\d\d\b|\[\d\d?[/.]\d|<\w{1,20}> |\w{1,20}(?: [A-Z]\w{0,20})?: "  # or of a chat.
)
_MARKED_HEADING = re.compile(r"#{1,6} [^\Wa-z]")

_BROKEN_WORD = re.compile(rf"(?<![^\W_])([^\W_]++)([{HYPHENS}])[^\S\n]*+\n\s*+([^\W_]++)")
_WORD = re.compile(r"[^\W_]+")
_PAIR = re.compile(r"(?<![^\W_])(?=([^\W_]++[-‐][^\W_]++))")
_USUAL_COMPOUND = re.compile(
    r"(?:well|self|half|cross|non|long|short|high|low|full|two|three|four|five|(?:twen|thir|for|fif)ty)"
    r"-(?!(?:e[dnrs]|est|ing|ish|ly|ness|less|age|ten|th|teen|way|light|land|sense|itude)s?(?:ed|ing)?$)\w+"
    r"|\w{3,}-(?:based|known|term|old|year|scale|related|driven|specific|owned|level|free|called|up|off)"
)


class _Break(NamedTuple):
    line: str
    blank_lines: int
    following: str


def paragraphs(text: str) -> Iterator[list[str]]:
    """Runs of lines whose breaks are only wrapping. A heading, an item or a verse stands alone."""
    numbered = [(number, line) for number, line in enumerate(map(str.strip, text.splitlines())) if line]
    breaks = [_Break(a, second - first - 1, b) for (first, a), (second, b) in itertools.pairwise(numbered)]
    layout, paragraph = _Layout([line for _, line in numbered], breaks), [line for _, line in numbered[:1]]
    for each in breaks:
        if not layout.wraps(each):
            yield paragraph
            paragraph = []
        paragraph.append(each.following)
    if paragraph:
        yield paragraph


def is_contents_line(line: str) -> bool:
    """It ends in leaders and a page number, or in more dots than an ellipsis has."""
    return bool(_PAGE_REFERENCE.search(line, max(len(line) - _LONGEST_PAGE_REFERENCE, 0)))


@dataclasses.dataclass
class _Layout:
    lines: list[str]
    breaks: list[_Break]

    def wraps(self, at: _Break) -> bool:
        line, following = at.line, at.following
        if not self._open_breaks or _MARKED_HEADING.match(line) or _MARKED_HEADING.match(following):
            return False
        if is_contents_line(line) or is_contents_line(following):
            return False
        last, full = line.rsplit(maxsplit=1)[-1], self._is_full(at)
        dangles, goes_on = bool(_DANGLING.fullmatch(last)), self._is_cased and following[0].islower()
        if self._items > 1 and _ITEM.match(following):
            by_chance = self._items < len(self.lines) / 2 and at.blank_lines <= self._spacing
            return by_chance and dangles and full and last not in ("and", "or")
        if at.blank_lines > self._spacing:  # Only the end of a page or a column falls inside a sentence.
            cut_off = line[-1].isalnum() or line[-1] in f",{HYPHENS}"
            starts_anew = FUNCTION_WORD.fullmatch(following.split(maxsplit=1)[0].lower()) and not goes_on
            narrowest = _NARROW if starts_anew else _NARROW / 2  # A heading may end in "for".
            return cut_off and (dangles or goes_on) and (full or narrowest <= len(line) <= _WIDEST)
        if full or goes_on or (line[-1] in HYPHENS and len(last) > 1):
            return True
        return self._is_prose and (dangles or line[-1] in ",;，、" or bool(FUNCTION_WORD.fullmatch(last)))

    def _is_full(self, at: _Break) -> bool:
        """Whether the next word would hardly have fitted."""
        if not self._width:
            return False
        next_word = chinese.COUNTED_WORD.findall(at.following[:_NARROW])[0]
        return _FULL * self._width < _columns(f"{at.line} {next_word}") and _columns(at.line) <= _WIDEST

    @functools.cached_property
    def _open_breaks(self) -> list[_Break]:
        return [each for each in self.breaks if _is_open(each.line)]

    @functools.cached_property
    def _evident_width(self) -> int:
        """That of the lines which plainly break a sentence."""
        widths = [_columns(each.line) for each in self._open_breaks if _is_inside_sentence(each)]
        return statistics.median_high([width for width in widths if width <= _WIDEST] or [0])

    @functools.cached_property
    def _spacing(self) -> int:
        """The blank lines between the lines of a paragraph: 1 in double-spaced text."""
        wide = min(_FULL * self._evident_width, _NARROW) if self._evident_width > _NARROW / 2 else _NARROW
        counts = collections.Counter(
            each.blank_lines
            for each in self._open_breaks
            if _is_inside_sentence(each) or _columns(each.line) >= wide
        )
        usual = (blank for blank, count in counts.most_common(1) if count >= max(2, len(self.breaks) / 4))
        return next(usual, 0)

    @functools.cached_property
    def _width(self) -> int:
        """The usual width of a wrapped line, or 0 if the text is not wrapped."""
        inside = [each for each in self._open_breaks if each.blank_lines <= self._spacing]
        close = sum(each.blank_lines <= self._spacing for each in self.breaks)
        if not (inside and len(inside) >= 0.4 * close and self._is_prose):
            return 0
        width = max(statistics.median_high(_columns(each.line) for each in inside), self._evident_width)
        headings = sum(_FULL * (_columns(each.following) - 10) > width for each in inside)
        if width > _WIDEST or headings >= len(inside) / 3 or (width < _NARROW / 2 and not self._is_cased):
            return 0
        ends = (width >= _NARROW or len(self.lines) == 2) and any(_STOP.search(at.following) for at in inside)
        return width if ends or any(map(_is_inside_sentence, inside)) else 0

    @functools.cached_property
    def _is_prose(self) -> bool:
        """Verse, chats and lists have no stops, or start nearly every line with a capital."""
        capitals = sum(line[0].isupper() and not line.isupper() for line in self.lines)
        telling = 4 if statistics.median(map(len, self.lines)) < _NARROW else 8
        by_line = len(self.lines) >= telling and capitals > 0.9 * len(self.lines)
        return not by_line and any(map(_STOP.search, self.lines))

    @functools.cached_property
    def _is_cased(self) -> bool:
        """Whether sentences start with capitals, so that a line without one goes on with the last."""
        starts = [self.lines[0][0], *_SENTENCE_START.findall(" ".join(self.lines))]
        return sum(map(str.isupper, starts)) >= sum(map(str.islower, starts))

    @functools.cached_property
    def _items(self) -> int:
        return sum(map(bool, map(_ITEM.match, self.lines)))


def _is_open(line: str) -> bool:
    return not _ENDS_SENTENCE.search(line[-4:]) or line.endswith((" Mr.", " Mrs.", " Ms.", " Dr.", " Prof."))


def _is_inside_sentence(at: _Break) -> bool:
    first = at.following[0]
    return (first.isalpha() and not first.isupper()) or bool(_DANGLING.fullmatch(at.line.rsplit(None, 1)[-1]))


def _columns(line: str) -> int:
    return len(line) if line.isascii() else len(line) + len(chinese.WIDE_CHARACTER.findall(line))


def dehyphenated(parts: list[str], *, keep_offsets: bool = False) -> list[str]:
    """The parts of one text with the words whole that a line's end broke. A compound keeps its hyphen."""

    @functools.cache
    def spellings() -> set[str]:
        text = _BROKEN_WORD.sub(" ", " ".join(parts)).lower()
        return {*_WORD.findall(text), *_PAIR.findall(text)}

    def mended(broken: re.Match[str]) -> str:
        left, hyphen, right = broken.groups()
        closed, compound = left + right, f"{left}{hyphen}{right}"
        start, end = broken.span()
        in_chain = {broken.string[start - 1 : start], broken.string[end : end + 1]} & set("-/")
        if hyphen == "\N{SOFT HYPHEN}" or closed.lower() in spellings():
            return closed
        if right in ("and", "or", "to", "und", "oder"):  # "Pre- and post-war".
            return compound if in_chain else f"{left}{hyphen} {right}"
        one_word = closed.isalpha() and (closed[1:].islower() or closed.isupper()) and len(left) > 1
        shown = compound.lower() in spellings() or _USUAL_COMPOUND.fullmatch(compound.lower())
        return closed if one_word and not (in_chain or shown) else compound

    def padded(broken: re.Match[str]) -> str:
        return mended(broken).ljust(len(broken[0]))

    return [
        _BROKEN_WORD.sub(padded if keep_offsets else mended, part) if "\n" in part else part for part in parts
    ]
