"""A record, and which named fields fill it. Every format shares these rules."""

import dataclasses
import itertools
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple, Self

from summjax.base.errors import InputError

SOURCE_NAMES = ("source", "document", "article", "text")
SUMMARY_NAMES = ("summary", "summaries", "highlights", "title", "headline", "abstract")
# Of these, the first that a record has is taken.
SECOND_TEXT_NAMES = ("claim", "summary")
LABEL_NAMES = ("label", "consistent")
HEADER_WITHIN_ROWS = 50
SAMPLE_ROWS = 20

_LONGEST_PUBLISHER = 40  # In bytes, on average.
_NAME = re.compile(r"[!-~]*|(?:(?:[A-Z][\w.'’-]*+|the|of|and|for|[&/|-]),? ){,9}[A-Z][\w-]*")
"""An address, or words with capitals and no stop."""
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


class InputText(str):
    """A text with the fields that its result carries along, such as `id` and `file`."""

    fields: dict[str, Any]

    def __new__(cls, text: str, fields: dict[str, Any] | None = None) -> Self:
        carrying = super().__new__(cls, text)
        carrying.fields = fields or {}
        return carrying


@dataclasses.dataclass(frozen=True)
class Columns:
    """The fields that hold the source and the summary, where they have none of the usual names."""

    source: str | None = None
    summary: str | None = None
    encoding: str | None = dataclasses.field(default=None, repr=False)
    """Of text files that are not UTF-8."""

    def __post_init__(self) -> None:
        try:
            "a".encode(self.text_encoding)
        except (LookupError, UnicodeError):
            raise InputError(f"unknown encoding {self.encoding!r}; try cp1252, utf-16 or gb18030") from None

    @property
    def text_encoding(self) -> str:
        return self.encoding or "UTF-8"


USUAL_COLUMNS = Columns()


class FieldError(ValueError):
    """Says what is wrong with a record. Its reader adds where."""


class Chosen(NamedTuple):
    """The names of the fields in one file. A side that is not wanted has None, and is read as empty."""

    source: str | None
    summary: str | None
    label: str | None = None
    kept: Mapping[str, str] | None = None
    """The field for each key that the source is to carry."""

    @property
    def names(self) -> tuple[str | None, ...]:
        return self.source, self.summary, self.label, *(self.kept or {}).values()

    def record(self, values: Sequence[Any], line: int) -> Record:
        """From a value for each of `names`. A second text and a label take the place of the summaries."""
        source, summary = values[0], values[1]
        if self.label is not None:
            second = _text(self.summary, summary)
            return Record(_text(self.source, source), (second, _label(self.label, values[2])), line)
        if self.kept is not None:
            fields = dict(zip(self.kept, map(_plain, values[3:]), strict=True))
            return Record(InputText(_text(self.source, source), fields), ("",), line)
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
    keep: tuple[str, ...] | None = None
    """Unless None, each source is an `InputText` with these fields and its id."""

    @property
    def needed(self) -> int:
        return self.source + self.summary + self.label

    def choose(self, names: Sequence[str], sample: Sequence[Mapping[str, Any]] = ()) -> Chosen:
        """`sample` is the first records."""
        source = summary = None
        if self.summary:
            # "source" may well name a publisher, but a "summary" beside a "title" is the summary.
            preferred = SECOND_TEXT_NAMES if self.claim else ("summary",)
            named = self.columns.summary or _first_present(names, preferred)
            summary = find_field(names, named, self._summary_names, "--summary-column")
        if self.source:
            named = self.columns.source or _beside_publishers(names, sample, self.columns.summary or summary)
            source = find_field(names, named, SOURCE_NAMES, "--source-column")
        if self.keep is not None:
            seen = list(dict.fromkeys(itertools.chain(names, *sample)))  # A JSON record may lack a field.
            kept = {name: find_field(seen, name) for name in self.keep}
            ids = matching(names, ["id"])
            return Chosen(source, None, None, {"id": ids[0]} | kept if ids else kept)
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


def table_records(
    place: str, line: int, names: list[str], rows: Iterable[tuple[int, Sequence[Any]]], wanted: Wanted
) -> Iterator[Record]:
    """From the numbered rows below a header on `line`."""
    rows = iter(rows)
    head = list(itertools.islice(rows, SAMPLE_ROWS))
    try:
        chosen = wanted.choose(names, [dict(zip(names, cells, strict=False)) for _, cells in head])
        places = [None if name is None else names.index(name) for name in chosen.names]
        for line, cells in itertools.chain(head, rows):
            yield chosen.record(["" if place is None else cells[place] for place in places], line)
    except FieldError as error:
        raise InputError(f"{place} {line}: {error}") from error


def _beside_publishers(
    names: Sequence[str], sample: Sequence[Mapping[str, Any]], summary: str | None
) -> str | None:
    """The field of articles, where the one named source only says where they come from."""

    def prose(name: str) -> float:
        texts = [value for record in sample if isinstance(value := record.get(name), str)]
        sizes = [0 if _NAME.fullmatch(text) else len(text.encode()) for text in texts]
        return sum(sizes) / max(len(sizes), 1)

    sources = matching(names, ["source"])
    if not sources or prose(sources[0]) > _LONGEST_PUBLISHER:
        return None
    usual = matching(names, ["document", "article", "text", "content", "body"])
    if longer := [name for name in usual if prose(name) > prose(sources[0])]:
        return max(longer, key=prose)
    summaries = [summary, *matching(names, ["summary", "highlights", "title", "headline", "claim"])]
    longest = max((name for name in names if name not in summaries), key=prose, default=sources[0])
    if prose(longest) > max(2 * prose(sources[0]), _LONGEST_PUBLISHER / 2):
        raise FieldError(
            f"{sources[0]} seems to hold publishers, and {longest} the texts; name one with --source-column"
        )
    return None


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


def _plain(value: Any) -> Any:
    """As JSON can hold it."""
    if value is None or isinstance(value, str | int):
        return value
    from pydantic_core import to_jsonable_python

    return to_jsonable_python(value, inf_nan_mode="null", fallback=str)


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
