"""Sources and summaries from JSON Lines and line-aligned text."""

import dataclasses
import itertools
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import msgspec

from summjax.data.files import PathLike, display_name, plain_name, read_lines
from summjax.errors import InputError

SOURCE_NAMES = ("source", "document", "article", "text")
SUMMARY_NAMES = ("summary", "summaries", "highlights", "title", "headline", "abstract")
JSON_LINES_SUFFIXES = (".jsonl", ".ndjson", ".json")
TABLE_SUFFIXES = (".csv", ".tsv", ".parquet", ".xlsx")


class Record(NamedTuple):
    source: str
    summaries: tuple[str, ...]
    line: int


@dataclasses.dataclass(frozen=True)
class Columns:
    """The fields that hold the source and the summary, where they have none of the usual names."""

    source: str | None = None
    summary: str | None = None


USUAL_COLUMNS = Columns()


def has_records(path: PathLike) -> bool:
    """True for JSON Lines, false for plain text."""
    name = plain_name(path)
    if name.endswith(TABLE_SUFFIXES):
        raise InputError(f"{path}: tables are not supported; save it as JSON Lines or as one text a line")
    return name.endswith(JSON_LINES_SUFFIXES)


def read_records(path: PathLike, columns: Columns = USUAL_COLUMNS) -> Iterator[Record]:
    """The pairs of a JSON Lines file."""
    for row in _rows(path):
        yield Record(row.source(columns), row.summaries(columns), row.line)


def read_parallel(sources: PathLike, references: Sequence[PathLike]) -> Iterator[Record]:
    """The pairs of text files that are aligned by line."""
    paths = [sources, *references]
    rows = itertools.zip_longest(*map(read_lines, paths))
    for line, row in enumerate(rows, start=1):
        if any(text is None for text in row) and any(text and text.strip() for text in row):
            counts = ", ".join(f"{path} has {sum(1 for _ in read_lines(path)):,}" for path in paths)
            raise InputError(f"parallel files need the same number of lines: {counts}")
        if None not in row:
            yield Record(row[0], row[1:], line)


def read_sources(path: PathLike, columns: Columns = USUAL_COLUMNS, *, lines: bool = True) -> Iterator[str]:
    """Documents: one a record, one a line, or without `lines` the whole of a text file."""
    if has_records(path):
        yield from (row.source(columns) for row in _rows(path))
    elif lines:
        yield from read_lines(path)
    else:
        yield "\n".join(read_lines(path))


def read_summaries(path: PathLike, columns: Columns = USUAL_COLUMNS) -> Iterator[tuple[int, tuple[str, ...]]]:
    """The line number and the summaries of each record, or of each line of a text file."""
    if has_records(path):
        yield from ((row.line, row.summaries(columns)) for row in _rows(path))
    else:
        yield from enumerate(((line,) for line in read_lines(path)), start=1)


class _Row(NamedTuple):
    fields: dict[str, Any]
    path: PathLike
    line: int

    def source(self, columns: Columns) -> str:
        return self._text(*self._find(columns.source, SOURCE_NAMES, "--source-column"))

    def summaries(self, columns: Columns) -> tuple[str, ...]:
        name, value = self._find(columns.summary, SUMMARY_NAMES, "--summary-column")
        if isinstance(value, list) and name.lower() == "summaries":
            return tuple(self._text(name, item) for item in value) or ("",)
        return (self._text(name, value),)

    def _find(self, chosen: str | None, usual: tuple[str, ...], flag: str) -> tuple[str, Any]:
        names = (chosen,) if chosen else usual
        for name in names:
            if name in self.fields:
                return name, self.fields[name]
            for key, value in self.fields.items():
                if key.strip().lower() == name.lower():
                    return key, value
        found = ", ".join(self.fields) or "nothing"
        raise self._error(f"no field {' or '.join(names)} (it has {found}); name the right one with {flag}")

    def _text(self, name: str, value: Any) -> str:
        if value is not None and not isinstance(value, str):
            raise self._error(f"{name} must be text, not {type(value).__name__}")
        return value or ""

    def _error(self, cause: str) -> InputError:
        return InputError(f"{display_name(self.path)}, line {self.line}: {cause}")


def _rows(path: PathLike) -> Iterator[_Row]:
    decoder = msgspec.json.Decoder(dict[str, Any])
    for number, line in enumerate(read_lines(path), start=1):
        if not line.strip():
            continue
        try:
            fields = decoder.decode(line)
        except (msgspec.DecodeError, RecursionError) as error:
            raise InputError(f"{path}, line {number}: expected one JSON object a line ({error})") from error
        yield _Row(fields, path, number)
