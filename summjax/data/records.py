"""Sources and summaries from JSON Lines and line-aligned text."""

import dataclasses
import functools
import itertools
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from pydantic_core import from_json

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
    for row in _rows(path, read_lines(path)):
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
    is_json, texts = _open(path)
    if is_json:
        yield from (row.source(columns) for row in _rows(path, texts))
    else:
        yield from texts if lines else ["\n".join(texts)]


def read_summaries(path: PathLike, columns: Columns = USUAL_COLUMNS) -> Iterator[tuple[int, tuple[str, ...]]]:
    """The line number and the summaries of each record, or of each line of a text file."""
    is_json, texts = _open(path)
    if is_json:
        yield from ((row.line, row.summaries(columns)) for row in _rows(path, texts))
    else:
        yield from enumerate(((line,) for line in texts), start=1)


def _open(path: PathLike) -> tuple[bool, Iterator[str]]:
    """Whether the file has records, by its name or, as a pipe needs, its first line; and its lines."""
    if has_records(path):
        return True, read_lines(path)
    ahead, lines = itertools.tee(read_lines(path))
    first = next(filter(str.strip, ahead), "")
    try:
        return isinstance(from_json(first), dict), lines
    except ValueError:
        return False, lines


class _Row(NamedTuple):
    fields: dict[str, Any]
    path: PathLike
    line: int

    def source(self, columns: Columns) -> str:
        name = self._find(columns.source, SOURCE_NAMES, "--source-column")
        return self._text(name, self.fields[name])

    def summaries(self, columns: Columns) -> tuple[str, ...]:
        # "source" may well name a publisher, but a "summary" beside a "title" is the summary.
        chosen = columns.summary or ("summary" if "summary" in self.fields else None)
        name = self._find(chosen, SUMMARY_NAMES, "--summary-column")
        value = self.fields[name]
        if not isinstance(value, list):
            return (self._text(name, value),)
        if name.lower() != "summaries":
            raise self._error(
                f"{name} is a list; join sentences with newlines, or name several references summaries"
            )
        return tuple(self._text(name, item) for item in value) or ("",)

    def _find(self, chosen: str | None, usual: tuple[str, ...], flag: str) -> str:
        if chosen is not None and chosen in self.fields:
            return chosen
        names = (chosen.lower(),) if chosen else usual
        found = _matching(tuple(self.fields), names)
        if not found:
            has = ", ".join(self.fields) or "nothing"
            raise self._error(f"no field {' or '.join(names)} (it has {has}); name the right one with {flag}")
        if len(found) > 1:
            raise self._error(f"either of {' and '.join(found)} could be meant; name one with {flag}")
        return found[0]

    def _text(self, name: str, value: Any) -> str:
        if value is None or value != value:  # Data frames write a missing value as NaN.
            return ""
        if not isinstance(value, str):
            raise self._error(f"{name} must be text, not {type(value).__name__}")
        return value

    def _error(self, cause: str) -> InputError:
        return InputError(f"{display_name(self.path)}, line {self.line}: {cause}")


@functools.lru_cache(maxsize=64)
def _matching(keys: tuple[str, ...], names: tuple[str, ...]) -> list[str]:
    return [key for key in keys if key.strip().lower() in names]


def _rows(path: PathLike, lines: Iterator[str]) -> Iterator[_Row]:
    for number, line in enumerate(lines, start=1):
        if not line.strip():
            continue
        try:
            fields = from_json(line, cache_strings="keys")
            if not isinstance(fields, dict):
                raise ValueError(f"found {type(fields).__name__}")
        except ValueError as error:
            cause = str(error).replace("line 1 column", "column")
            raise InputError(
                f"{display_name(path)}, line {number}: expected one JSON object a line ({cause})"
            ) from error
        yield _Row(fields, path, number)
