"""Excel's `.xlsx`: the rows of each visible sheet that has the wanted columns."""

import datetime
import io
import itertools
import logging
import re
import warnings
import zipfile
from collections.abc import Iterator
from typing import Any

from summjax.base.extras import require_extra
from summjax.data.fields import HEADER_WITHIN_ROWS, Record, Wanted, table_records
from summjax.data.files import PathLike, open_decompressed, read_whole

logger = logging.getLogger(__name__)

MAX_UNPACKED_BYTES = 500_000_000

_Rows = Iterator[tuple[int, list[Any]]]


def read_spreadsheet(path: PathLike, wanted: Wanted) -> Iterator[Record]:
    require_extra("documents", "openpyxl", needed_by=f"{path}: reading a workbook")
    with open_decompressed(path) as file:
        sheets = [
            (sheet.title, *table)
            for sheet in _workbook(io.BytesIO(read_whole(file))).worksheets
            if sheet.sheet_state == "visible" and (table := _table(_rows(sheet), wanted))
        ]
        usable = [title for title, _, names, _ in sheets if wanted.count_known(names) >= wanted.needed]
        for title, line, names, rows in sheets:
            if title in usable or not usable:  # Without any, the first explains what it lacks.
                yield from table_records(f"{path}, sheet {title}, row", line, names, rows, wanted)
            else:
                logger.warning(f"{path}: skipped the sheet {title}, which lacks the columns")


def _workbook(file: io.BytesIO) -> Any:
    import openpyxl

    if not zipfile.is_zipfile(file):
        raise ValueError("damaged, encrypted, or no .xlsx workbook")
    if sum(entry.file_size for entry in zipfile.ZipFile(file).infolist()) > MAX_UNPACKED_BYTES:
        raise ValueError(f"unpacks to over {MAX_UNPACKED_BYTES:,} bytes; save it as CSV")
    warnings.filterwarnings("ignore", module="openpyxl")  # Of styles and extensions that it would not save.
    return openpyxl.load_workbook(file, read_only=True, data_only=True, keep_links=False)


def _table(rows: _Rows, wanted: Wanted) -> tuple[int, list[str], _Rows] | None:
    """The header's number and names, and the rows below it."""
    head = dict(itertools.islice(rows, HEADER_WITHIN_ROWS))
    if not head:
        return None
    texts = {
        number: ["" if cell is None else str(cell).strip() for cell in row] for number, row in head.items()
    }

    def likeness(number: int) -> tuple[int, ...]:
        known, filled = wanted.count_known(texts[number]), sum(map(bool, texts[number]))
        if known == 1 < filled <= sum(map(bool, texts.get(number - 1, ()))):
            known = 0  # A cell that says "article" below a row as full is data.
        return min(known, wanted.needed), filled > 1  # A title fills one cell.

    header = max(head, key=likeness)
    holds_text = [bool(wanted.count_known([name])) for name in texts[header]]

    def cells(row: list[Any]) -> list[Any]:
        padded = zip(itertools.chain(row, itertools.repeat(None)), holds_text, strict=False)
        return [str(cell) if is_text and cell is not None else cell for cell, is_text in padded]

    below = ((number, cells(row)) for number, row in itertools.chain(head.items(), rows) if number > header)
    return header, texts[header], below


def _rows(sheet: Any) -> _Rows:
    sheet.reset_dimensions()  # Some programs state them wrongly.
    for number, cells in enumerate(sheet.iter_rows(), start=1):
        row = list(map(_value, cells))
        if any(value is not None and str(value).strip() for value in row):
            yield number, row


def _value(cell: Any) -> Any:
    """As it is shown. A formula has the result that was saved with it."""
    value = cell.value
    if isinstance(value, datetime.datetime) and value.time() == datetime.time():
        return value.date()
    if type(value) is int and re.fullmatch("00+", cell.number_format):
        return str(value).zfill(len(cell.number_format))
    return None if cell.data_type == "e" else value
