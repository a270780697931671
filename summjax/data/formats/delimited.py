"""CSV and TSV, as programs, spreadsheets and people save them."""

import csv
import itertools
import re
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from summjax.base.errors import InputError
from summjax.data.fields import (
    HEADER_WITHIN_ROWS,
    FieldError,
    Record,
    Wanted,
    find_field,
    matching,
    table_records,
)
from summjax.data.files import MAX_LINE_CHARACTERS, PathLike, is_fence, plain_name, read_lines

_SEPARATORS = ",;\t|"
_NO_SEPARATOR = "\0"  # No line holds one.
_EXCEL_HINT = re.compile(r'"?sep=(.)"?\W*', re.IGNORECASE)
_RULE = re.compile(r"[|:\s]*---[-|:\s]*")
_LONGEST_GUESSED_HEADER = 1000


class _Header(NamedTuple):
    line: int
    separator: str
    names: list[str]
    padded: bool
    """A space follows each separator."""


class _Sought(NamedTuple):
    """What tells the header from other lines."""

    count_known: Callable[[Sequence[str]], int]
    needed: int


def read_delimited(path: PathLike, wanted: Wanted) -> Iterator[Record]:
    header, rows = _table(path, _Sought(wanted.count_known, wanted.needed), wanted.columns.text_encoding)
    if header is not None:
        yield from table_records(f"{path}, line", header.line, header.names, rows, wanted)


def read_columns(path: PathLike, names: Sequence[str]) -> Iterator[tuple[int, list[str]]]:
    """The line of each row, and its cells in the columns `names`, which are in lower case."""
    header, rows = _table(path, _Sought(lambda found: len(matching(found, names)), len(names)))
    if header is None:
        return
    try:
        places = [header.names.index(find_field(header.names, name)) for name in names]
    except FieldError as error:
        raise InputError(f"{path}, line {header.line}: {error}") from error
    for line, cells in rows:
        yield line, [cells[place] for place in places]


def _table(
    path: PathLike, sought: _Sought, encoding: str | None = None
) -> tuple[_Header | None, Iterator[tuple[int, list[str]]]]:
    csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE_CHARACTERS))
    lines = read_lines(path, encoding=encoding)
    head = list(itertools.islice(lines, HEADER_WITHIN_ROWS))
    header = _find_header(
        head, sought, "\t" + _SEPARATORS if plain_name(path).endswith("tsv") else _SEPARATORS
    )
    return header, _rows(path, header, itertools.chain(head[header.line :], lines)) if header else iter(())


def is_header(line: str, wanted: Wanted) -> bool:
    """Whether the first line of a plain text looks like a table's."""
    header = _as_header(1, line[:_LONGEST_GUESSED_HEADER], _SEPARATORS, _Sought(wanted.count_known, 1))
    return len(header.names) > 1 and not header.padded and wanted.count_known(header.names) > 0


def _find_header(head: list[str], sought: _Sought, separators: str) -> _Header | None:
    """The first line that names the wanted columns, or failing that the likeliest, for the error."""
    hint = _EXCEL_HINT.fullmatch(next(filter(str.strip, head), ""))
    candidates = [
        _as_header(number, line, hint[1] if hint else separators, sought)
        for number, line in enumerate(head, start=1)
        if line.strip(' "' + _SEPARATORS) and not _EXCEL_HINT.fullmatch(line)
    ]
    named = [header for header in candidates if _names_columns(header, candidates, sought)]
    if not named:
        likely = (one for one in candidates if _filled(one.names) > 1 or sought.count_known(one.names))
        return next(itertools.chain(likely, candidates), None)
    if _filled(named[0].names) == 1:  # It may be a title, such as "Summary", above the real header.
        return next((header for header in named[1:] if _heads_table(header, head)), named[0])
    return named[0]


def _names_columns(header: _Header, candidates: list[_Header], sought: _Sought) -> bool:
    known, filled = sought.count_known(header.names), _filled(header.names)
    if known < sought.needed:
        return False
    # One cell that says "article", below a row as full, is more likely data under a header of other names.
    above = (_filled(other.names) for other in candidates if other.line < header.line)
    return known >= min(filled, 2) or max(above, default=0) < filled


def _as_header(number: int, line: str, separators: str, sought: _Sought) -> _Header:
    def split(separator: str) -> _Header:
        names = next(csv.reader([line.replace("\r", " ")], delimiter=separator, skipinitialspace=True))
        names = [name.strip() for name in names]
        if len(names) == 1:  # Then nothing needs quotes, so that a comma is part of the text.
            return _Header(number, _NO_SEPARATOR, names, padded=False)
        return _Header(number, separator, names, padded=line.count(separator + " ") >= len(names) - 1)

    return max(
        map(split, separators), key=lambda header: (sought.count_known(header.names), len(header.names))
    )


def _heads_table(header: _Header, head: list[str]) -> bool:
    below = csv.reader((line.replace("\r", " ") for line in head[header.line :]), delimiter=header.separator)
    widths = [len(cells) for cells in below if cells]
    return _filled(header.names) > 1 and set(widths[:5]) == {len(header.names)}


def _filled(cells: list[str]) -> int:
    return sum(bool(cell.strip()) for cell in cells)


def _rows(path: PathLike, header: _Header, lines: Iterator[str]) -> Iterator[tuple[int, list[str]]]:
    """The rows that are records, each with a cell for every column."""
    width, first_width = len(header.names), 0
    for number, line, cells in _split(path, header, lines):
        if is_fence(line) or (number == header.line + 1 and "|" in line and _RULE.fullmatch(line)):
            continue  # Markdown's, around and within a table.
        if width == 1:
            if line.strip():  # An empty text is written "".
                yield number, cells
            continue
        if not (cells[0].strip() or _filled(cells)) or _repeats_header(cells, header):
            continue
        # Empty cells at the end are harmless if all rows have them. In one row, they hide a shifted cell.
        first_width = first_width or len(cells)
        if len(cells) != width and (
            len(cells) != first_width or _filled(cells[width:] + header.names[len(cells) :])
        ):
            raise InputError(
                f"{path}, line {number}: {len(cells)} cells where the header on line {header.line} has "
                f"{width}; put a text that holds {header.separator!r} or a line break in double quotes"
            )
        yield number, cells


def _repeats_header(cells: list[str], header: _Header) -> bool:
    """Joined files do, each after its byte order mark."""
    return cells[1:] == header.names[1:] and cells[0].strip('\ufeff"') == header.names[0]


def _split(path: PathLike, header: _Header, lines: Iterator[str]) -> Iterator[tuple[int, str, list[str]]]:
    """The number, first line and cells of each row."""
    separator, number = header.separator, header.line
    taken: list[str] = []
    put_back: list[str] = []

    def row_lines() -> Iterator[str]:
        yield taken[0] + "\n"
        while (line := put_back.pop() if put_back else next(lines, None)) is not None:
            taken.append(line)
            yield line + "\n"

    while (line := put_back.pop() if put_back else next(lines, None)) is not None:
        number += 1
        if not header.padded and not line.startswith('"') and separator + '"' not in line:
            yield number, line, line.split(separator)
            continue
        taken[:] = [line]
        try:
            reader = csv.reader(row_lines(), delimiter=separator, skipinitialspace=header.padded, strict=True)
            cells = next(reader) or [""]
        except csv.Error as error:
            if separator not in ("\t", _NO_SEPARATOR):
                raise InputError(
                    f"{path}, line {number}: badly quoted ({error}); a quoted text ends in a quote, "
                    'and writes each quote inside it as ""'
                ) from error
            cells = []
        # Many programs write tabs without quoting anything, so a text may just start with a quotation.
        if not cells or (len(taken) > 1 and _are_whole_rows(taken, header)):
            put_back += reversed(taken[1:])
            yield number, line, line.split(separator)
        else:
            yield number, line, cells
            number += len(taken) - 1


def _are_whole_rows(lines: list[str], header: _Header) -> bool:
    return header.separator == "\t" and all(line.count("\t") == len(header.names) - 1 for line in lines)
