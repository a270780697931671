"""A record, and which named fields fill it. Every format shares these rules."""

import dataclasses
import re
from collections.abc import Sequence
from typing import Any, NamedTuple

SOURCE_NAMES = ("source", "document", "article", "text")
SUMMARY_NAMES = ("summary", "summaries", "highlights", "title", "headline", "abstract")
# Of these, the first that a record has is taken.
SECOND_TEXT_NAMES = ("claim", "summary")
LABEL_NAMES = ("label", "consistent")

_WHOLE_FLOAT = re.compile(r"(-?\d+)\.0")


class Record(NamedTuple):
    source: str
    summaries: tuple[str, ...]
    line: int
    """Where it starts. In a format without lines, its number, from 1."""


class Labelled(NamedTuple):
    source: str
    second: str
    """Empty if the source stands alone."""
    label: str
    line: int


@dataclasses.dataclass(frozen=True)
class Columns:
    """The fields that hold the source and the summary, where they have none of the usual names."""

    source: str | None = None
    summary: str | None = None


USUAL_COLUMNS = Columns()


class FieldError(ValueError):
    """Says what is wrong with a record. Its reader adds where."""


class Chosen(NamedTuple):
    """The names of the fields in one file. A side that is not wanted has None, and is read as empty."""

    source: str | None
    summary: str | None
    label: str | None = None

    def record(self, source: Any, summary: Any, label: Any, line: int) -> Record:
        """Where a label is wanted, the second text and the label take the place of the summaries."""
        if self.label is not None:
            second = _text(self.summary, summary)
            return Record(_text(self.source, source), (second, _label(self.label, label)), line)
        if type(source) is str and type(summary) is str:
            return Record(source, (summary,), line)
        return Record(_text(self.source, source), self._summaries(summary), line)

    def _summaries(self, value: Any) -> tuple[str, ...]:
        if not isinstance(value, list):
            return (_text(self.summary, value),)
        if str(self.summary).lower() != "summaries":
            raise FieldError(
                f"{self.summary} is a list; join sentences with newlines, "
                "or name several references summaries"
            )
        return tuple(_text(self.summary, item) for item in value) or ("",)


@dataclasses.dataclass(frozen=True)
class Wanted:
    """What a reader is to find. Documents need no summary, and references no source."""

    columns: Columns = USUAL_COLUMNS
    source: bool = True
    summary: bool = True
    label: bool = False
    """With it, and without `summary`, a second text is read if there is one."""
    claim: bool = False
    """With it, a field named claim is the summary."""

    def choose(self, names: Sequence[str]) -> Chosen:
        source = summary = None
        if self.source:
            source = find_field(names, self.columns.source, SOURCE_NAMES, "--source-column")
        if self.summary:
            # "source" may well name a publisher, but a "summary" beside a "title" is the summary.
            preferred = SECOND_TEXT_NAMES if self.claim else ("summary",)
            named = self.columns.summary or _first_present(names, preferred)
            summary = find_field(names, named, self._summary_names, "--summary-column")
        if not self.label:
            return Chosen(source, summary)
        if second := self.columns.summary or _first_present(names, SECOND_TEXT_NAMES):
            summary = find_field(names, second, (), "--summary-column")
        if not (label := _first_present(names, LABEL_NAMES)):
            raise FieldError(f"no field {' or '.join(LABEL_NAMES)} (it has {_listed(names)})")
        return Chosen(source, summary, find_field(names, label))

    def count_known(self, names: Sequence[str]) -> int:
        named = [name.lower() for name in (self.columns.source, self.columns.summary) if name]
        others = (*SECOND_TEXT_NAMES, *LABEL_NAMES) if self.label else self._summary_names
        return len(matching(names, (*SOURCE_NAMES, *others, *named)))

    @property
    def _summary_names(self) -> tuple[str, ...]:
        return ("claim", *SUMMARY_NAMES) if self.claim else SUMMARY_NAMES


def find_field(names: Sequence[str], named: str | None, usual: tuple[str, ...] = (), flag: str = "") -> str:
    if named is not None and names.count(named) == 1:
        return named
    sought = (named.lower(),) if named else usual
    found = matching(names, sought)
    if not found:
        advice = flag and f"; name the right one with {flag}"
        raise FieldError(f"no field {' or '.join(sought)} (it has {_listed(names)}){advice}")
    if len(set(found)) < len(found):
        raise FieldError(f"two fields are named {max(found, key=found.count)}; rename one")
    if len(found) > 1:
        advice = f"name one with {flag}" if flag else "rename one"
        raise FieldError(f"either of {' and '.join(found)} could be meant; {advice}")
    return found[0]


def _listed(names: Sequence[str]) -> str:
    return ", ".join(name[:40] for name in names[:30]) or "nothing"


def _first_present(names: Sequence[str], sought: Sequence[str]) -> str | None:
    return next((name for name in sought if matching(names, (name,))), None)


def matching(names: Sequence[str], sought: Sequence[str]) -> list[str]:
    return [name for name in names if name.strip().lower() in sought]


def _label(name: str, value: Any) -> str:
    """Spelled the same from every format: tables write true as TRUE, and data frames 1 as 1.0."""
    if value is None or value != value or not (text := str(value).strip()):
        raise FieldError(f"{name} is empty")
    if whole := _WHOLE_FLOAT.fullmatch(text):
        return whole[1]
    if not isinstance(value, str | int):
        raise FieldError(f"{name} must be text, an integer, true or false, not {text[:40]}")
    return text.lower() if text.lower() in ("true", "false") else text


def _text(name: str | None, value: Any) -> str:
    if isinstance(value, str):
        return value
    if value is None or value != value:  # Data frames write a missing value as NaN.
        return ""
    if not isinstance(value, bytes):
        raise FieldError(f"{name} must be text, not {type(value).__name__}")
    try:
        return value.decode()
    except UnicodeDecodeError as error:
        raise FieldError(f"{name} is not UTF-8 text") from error
