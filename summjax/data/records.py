"""Sources and summaries from one file, in the format that its name says, or from line-aligned text."""

import itertools
import logging
import re
from collections.abc import Callable, Iterator, Sequence

from summjax.base.errors import InputError
from summjax.data.fields import USUAL_COLUMNS, Columns, Labelled, Record, Wanted
from summjax.data.files import PathLike, display_name, plain_name, read_lines
from summjax.data.formats.articles import read_story
from summjax.data.formats.delimited import is_header, read_delimited
from summjax.data.formats.examples import read_bin
from summjax.data.formats.json_lines import first_line, parse_json_lines, read_json_lines, starts_json
from summjax.data.formats.lcsts import read_lcsts
from summjax.data.formats.parquet import read_parquet

logger = logging.getLogger(__name__)

Reader = Callable[[PathLike, Wanted], Iterator[Record]]

JSON_LINES_SUFFIXES = (".jsonl", ".ndjson", ".json")
_SPREADSHEET_SUFFIXES = (".xlsx", ".xls", ".ods")
_DOCUMENT_SUFFIXES = (".pdf", ".docx", ".odt", ".rtf")
# XSum's .summary is not here: people give that name to plain files of summaries.
_READERS: dict[str, Reader] = {
    r".*\.(jsonl|ndjson|json)": read_json_lines,
    r".*\.[ct]sv": read_delimited,
    r".*\.parquet": read_parquet,
    r".*\.bin": read_bin,
    r".*\.story": read_story,
    r"part_i{1,3}\.txt": read_lcsts,
}


def has_records(path: PathLike) -> bool:
    """False for plain text."""
    return _reader(path) is not None


def read_records(path: PathLike, columns: Columns = USUAL_COLUMNS) -> Iterator[Record]:
    return (_reader(path) or read_json_lines)(path, Wanted(columns))


def read_labelled(path: PathLike, columns: Columns = USUAL_COLUMNS) -> Iterator[Labelled]:
    reader = _reader(path)
    if reader is None or reader not in (read_json_lines, read_delimited, read_parquet):
        raise InputError(f"{path}: has no labels; give JSON Lines, CSV, TSV or Parquet with a field label")
    for source, (second, label), line in reader(path, Wanted(columns, summary=False, label=True)):
        yield Labelled(source, second, label, line)


def read_parallel(sources: PathLike, references: Sequence[PathLike]) -> Iterator[Record]:
    """The pairs of text files that are aligned by line."""
    paths = [sources, *references]
    for line, row in enumerate(itertools.zip_longest(*map(read_lines, paths)), start=1):
        if None not in row:
            yield Record(row[0], row[1:], line)
        elif any(text and text.strip() for text in row):
            counts = ", ".join(f"{path} has {sum(1 for _ in read_lines(path)):,}" for path in paths)
            raise InputError(f"parallel files need the same number of lines: {counts}")


def read_sources(path: PathLike, columns: Columns = USUAL_COLUMNS, *, lines: bool = True) -> Iterator[str]:
    """Documents: one a record, one a line, or without `lines` the whole of a text file."""
    records, texts = _open(path, Wanted(columns, summary=False))
    if records is not None:
        yield from (record.source for record in records)
    else:
        yield from texts if lines else ["\n".join(texts)]


def read_summaries(path: PathLike, columns: Columns = USUAL_COLUMNS) -> Iterator[tuple[int, tuple[str, ...]]]:
    """The line number and the summaries of each record, or of each line of a text file."""
    records, texts = _open(path, Wanted(columns, source=False))
    if records is not None:
        yield from ((record.line, record.summaries) for record in records)
    else:
        yield from enumerate(((line,) for line in texts), start=1)


def read_claims(path: PathLike, columns: Columns = USUAL_COLUMNS) -> Iterator[Record]:
    """Records whose summary may be named claim."""
    records, _ = _open(path, Wanted(columns, claim=True))
    if records is None:
        raise InputError(
            f"{display_name(path)}: has no records; give source and claim in JSON Lines, CSV or Parquet"
        )
    return records


def _reader(path: PathLike) -> Reader | None:
    name = plain_name(path)
    if name.endswith(_SPREADSHEET_SUFFIXES):
        raise InputError(f"{path}: spreadsheets are not supported; save it as CSV in UTF-8")
    if name.endswith(_DOCUMENT_SUFFIXES):
        raise InputError(f"{path}: this kind of document is not supported; save it as plain text in UTF-8")
    return next((reader for pattern, reader in _READERS.items() if re.fullmatch(pattern, name)), None)


def _open(path: PathLike, wanted: Wanted) -> tuple[Iterator[Record] | None, Iterator[str]]:
    """The file's records, if its name or, as a pipe needs, its first line says it has any; else its lines."""
    if reader := _reader(path):
        return reader(path, wanted), iter(())
    first, lines = first_line(read_lines(path))
    if starts_json(first):
        return parse_json_lines(path, lines, wanted), iter(())
    if is_header(first, wanted):
        logger.warning(
            f"{display_name(path)}: is read as plain text, but starts like a table; "
            "a table needs a file name that ends in .csv or .tsv"
        )
    return None, lines
