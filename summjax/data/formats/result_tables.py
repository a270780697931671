"""Results as CSV, TSV or Parquet, in which text stays text."""

import codecs
import csv
import json
import re
from collections.abc import Iterable
from typing import IO, Any

from summjax.data.files import PathLike, plain_name, whole_file

TABLE_SUFFIXES = (".csv", ".tsv", ".parquet")

_FORMULA = re.compile(r"\A(?![-+]?\d+(?:\.\d+)?\Z)(?=[\t\r]|\s*[=+\-@])")


def write_table(path: PathLike, rows: Iterable[dict[str, Any]]) -> None:
    """A column for each key that any row has."""
    columns: dict[str, list[Any]] = {}
    for count, row in enumerate(rows):
        columns |= {name: [None] * count for name in row if name not in columns}
        for name, column in columns.items():
            column.append(row.get(name))
    name = plain_name(path)
    with whole_file(path, binary=True) as file:
        if name.endswith(".parquet"):
            _write_parquet(file, columns)
        else:
            _write_delimited(file, columns, tabs=name.endswith(".tsv"))


def inert(cell: Any) -> Any:
    """An apostrophe keeps a spreadsheet from running a text as a formula."""
    return _FORMULA.sub("'", cell) if isinstance(cell, str) else cell


def _write_delimited(file: IO[bytes], columns: dict[str, list[Any]], tabs: bool) -> None:
    cells = [
        [inert(_as_text(cell) if isinstance(cell, list | dict) else cell) for cell in (name, *column)]
        for name, column in columns.items()
    ]
    # Without a byte order mark, Excel garbles all but ASCII.
    is_ascii = all(str(cell).isascii() for column in cells for cell in column)
    text = codecs.getwriter("utf-8" if is_ascii else "utf-8-sig")(file)
    rows, dialect = zip(*cells, strict=True), "excel-tab" if tabs else "excel"
    csv.writer(text, dialect).writerow(next(rows, ()))
    csv.writer(text, dialect, quoting=csv.QUOTE_MINIMAL if tabs else csv.QUOTE_NONNUMERIC).writerows(rows)


def _write_parquet(file: IO[bytes], columns: dict[str, list[Any]]) -> None:
    import pyarrow as pa
    from pyarrow import parquet

    def array(column: list[Any]) -> Any:
        try:
            return pa.array(column)
        except (pa.ArrowException, OverflowError):  # Its values are of several types.
            return pa.array([None if cell is None else _as_text(cell) for cell in column])

    parquet.write_table(pa.table({name: array(column) for name, column in columns.items()}), file)


def _as_text(cell: Any) -> str:
    return cell if isinstance(cell, str) else json.dumps(cell, ensure_ascii=False)
