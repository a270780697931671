"""Sources and summaries from one file, in the format that its name says, or from line-aligned text."""

import functools
import itertools
import logging
import re
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from summjax.base.errors import InputError
from summjax.data.fields import USUAL_COLUMNS, Columns, Labelled, Record, Wanted
from summjax.data.files import (
    MAX_DOCUMENT_BYTES,
    PathLike,
    display_name,
    joined,
    lines_in,
    open_decompressed,
    plain_name,
    read_lines,
    read_whole,
)
from summjax.data.formats.articles import read_story
from summjax.data.formats.delimited import is_header, read_delimited
from summjax.data.formats.examples import read_bin
from summjax.data.formats.html import read_page
from summjax.data.formats.json_lines import first_line, parse_json_lines, read_json_lines, starts_json
from summjax.data.formats.lcsts import read_lcsts
from summjax.data.formats.mail import read_mail
from summjax.data.formats.markdown import read_markdown
from summjax.data.formats.parquet import read_parquet
from summjax.data.formats.pdf import read_pdf
from summjax.data.formats.spreadsheet import read_spreadsheet

logger = logging.getLogger(__name__)

Reader = Callable[[PathLike, Wanted], Iterator[Record]]

JSON_LINES_SUFFIXES = (".jsonl", ".ndjson", ".json")
MAX_MARKUP_BYTES = 50_000_000
_SAVE_AS = {
    ".xlsx or CSV": (".xls", ".xlsb", ".ods", ".numbers"),
    "PDF, HTML or plain text": (
        ".doc",
        ".docx",
        ".odt",
        ".rtf",
        ".pages",
        ".ppt",
        ".pptx",
        ".epub",
        ".mhtml",
    ),
    ".eml": (".msg", ".mbox"),
    "a folder": (".zip", ".tar", ".tgz", ".7z"),
}
# XSum's .summary is not here: people give that name to plain files of summaries.
_READERS: dict[str, Reader] = {
    r".*\.(jsonl|ndjson|json)": read_json_lines,
    r".*\.[ct]sv": read_delimited,
    r".*\.parquet": read_parquet,
    r".*\.xls[xm]": read_spreadsheet,
    r".*\.bin": read_bin,
    r".*\.story": read_story,
    r"part_i{1,3}\.txt": read_lcsts,
}


class _DocumentFormat(NamedTuple):
    suffixes: tuple[str, ...]
    read: Callable[[bytes, PathLike, str | None], str]
    most_bytes: int
    signature: bytes = b"(?!)"
    """How such a file starts, under whatever name."""


_DOCUMENT_FORMATS = (
    _DocumentFormat(
        (".html", ".htm", ".xhtml"),
        read_page,
        MAX_MARKUP_BYTES,
        rb"(?is)(?:\xef\xbb\xbf)?(?>\s|<\?xml.*?>|<!--.*?-->)*"
        rb"<(?:!doctype html|(?:html|head|body|article|div|h1|p)[\s>])",
    ),
    _DocumentFormat((".md", ".markdown"), read_markdown, MAX_MARKUP_BYTES),
    _DocumentFormat((".pdf",), read_pdf, MAX_DOCUMENT_BYTES, rb"%PDF-\d"),
    _DocumentFormat((".eml",), read_mail, MAX_DOCUMENT_BYTES),
)


def has_records(path: PathLike) -> bool:
    """False for plain text."""
    return _reader(path) is not None


def has_known_name(path: PathLike) -> bool:
    name = plain_name(path)
    return name.endswith((".txt", ".text")) or bool(_document_format(name) or _named_reader(name))


def is_plain_text(path: PathLike) -> bool:
    """By its name."""
    name = plain_name(path)
    return not (_document_format(name) or _named_reader(name) or any(map(name.endswith, _SAVE_AS.values())))


def read_records(path: PathLike, columns: Columns = USUAL_COLUMNS) -> Iterator[Record]:
    return (_reader(path) or read_json_lines)(path, Wanted(columns))


def read_labelled(path: PathLike, columns: Columns = USUAL_COLUMNS) -> Iterator[Labelled]:
    reader = _reader(path)
    if reader is None or reader not in (read_json_lines, read_delimited, read_parquet, read_spreadsheet):
        raise InputError(f"{path}: has no labels; give JSON Lines, CSV, TSV or Parquet with a field label")
    for source, (second, label), line in reader(path, Wanted(columns, summary=False, label=True)):
        yield Labelled(source, second, label, line)


def read_parallel(
    sources: PathLike, references: Sequence[PathLike], encoding: str = "UTF-8"
) -> Iterator[Record]:
    """The pairs of text files that are aligned by line."""
    paths = [sources, *references]
    lines = functools.partial(read_lines, encoding=encoding)
    for line, row in enumerate(itertools.zip_longest(*map(lines, paths)), start=1):
        if None not in row:
            yield Record(row[0], row[1:], line)
        elif any(text and text.strip() for text in row):
            counts = ", ".join(f"{path} has {sum(1 for _ in lines(path)):,}" for path in paths)
            raise InputError(f"parallel files need the same number of lines: {counts}")


def read_sources(
    path: PathLike,
    columns: Columns = USUAL_COLUMNS,
    *,
    lines: bool = True,
    keep: tuple[str, ...] | None = None,
) -> Iterator[str]:
    """Documents: one a record, one a line, or without `lines` the whole of a text, page, PDF or mail."""
    wanted = Wanted(columns, summary=False, keep=keep)
    if reader := _reader(path):
        yield from (record.source for record in reader(path, wanted))
        return
    document = _document_format(plain_name(path))
    if document and lines:
        raise InputError(f"{path}: is one document, and not read by line; --lines is for plain text")
    with open_decompressed(path) as file:
        if not (document or lines):
            start = file.peek(1024)
            document = next((each for each in _DOCUMENT_FORMATS if re.match(each.signature, start)), None)
        if document:
            yield document.read(read_whole(file, document.most_bytes), path, columns.encoding)
            return
        records, texts = _records_or_lines(path, lines_in(file, path, columns.text_encoding), wanted)
        if records is not None:
            yield from (record.source for record in records)
        else:
            yield from texts if lines else [joined(path, texts, MAX_DOCUMENT_BYTES, fences=True)]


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
    for readable, suffixes in _SAVE_AS.items():
        if name.endswith(suffixes):
            raise InputError(f"{path}: this format is not supported; save it as {readable}")
    return _named_reader(name)


def _named_reader(name: str) -> Reader | None:
    return next((reader for pattern, reader in _READERS.items() if re.fullmatch(pattern, name)), None)


def _document_format(name: str) -> _DocumentFormat | None:
    return next((each for each in _DOCUMENT_FORMATS if name.endswith(each.suffixes)), None)


def _open(path: PathLike, wanted: Wanted) -> tuple[Iterator[Record] | None, Iterator[str]]:
    if reader := _reader(path):
        return reader(path, wanted), iter(())
    return _records_or_lines(path, read_lines(path, encoding=wanted.columns.text_encoding), wanted)


def _records_or_lines(
    path: PathLike, lines: Iterator[str], wanted: Wanted
) -> tuple[Iterator[Record] | None, Iterator[str]]:
    """A pipe has no name to tell JSON by, so its first line does."""
    first, lines = first_line(lines)
    if starts_json(first):
        return parse_json_lines(path, lines, wanted), iter(())
    if is_header(first, wanted):
        logger.warning(
            f"{display_name(path)}: is read as plain text, but starts like a table; "
            "a table needs a file name that ends in .csv or .tsv"
        )
    return None, lines
