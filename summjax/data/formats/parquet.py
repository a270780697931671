"""Parquet tables."""

from collections.abc import Iterator, Sequence
from typing import Any

from summjax.base.errors import InputError
from summjax.data.fields import SAMPLE_ROWS, FieldError, Record, Wanted
from summjax.data.files import PathLike, open_bytes

_BATCH_ROWS = 1024
_BUFFER_BYTES = 1 << 20


def read_parquet(path: PathLike, wanted: Wanted) -> Iterator[Record]:
    with open_bytes(path) as file:
        table, number = _open(file), 0
        try:
            texts = [field.name for field in table.schema_arrow if "string" in str(field.type)]
            first = next(table.iter_batches(SAMPLE_ROWS, columns=texts, use_threads=False), None)
            sample = first.to_pylist() if first else []
            chosen = wanted.choose(table.schema_arrow.names, sample)
            for number, values in enumerate(_rows(table, chosen.names), start=1):
                yield chosen.record(values, number)
        except FieldError as error:
            raise InputError(f"{path}{f', row {number}' if number else ''}: {error}") from error


def read_column(path: PathLike, name: str) -> Iterator[Any]:
    with open_bytes(path) as file:
        yield from (value for (value,) in _rows(_open(file), [name]))


def _open(file: Any) -> Any:
    from pyarrow import parquet

    # Without a buffer, a whole row group is read at once, and that may be the whole file.
    return parquet.ParquetFile(file, buffer_size=_BUFFER_BYTES, pre_buffer=False)


def _rows(table: Any, names: Sequence[str | None]) -> Iterator[tuple[Any, ...]]:
    for batch in table.iter_batches(_BATCH_ROWS, columns=list({*names} - {None}), use_threads=False):
        columns = [[""] * len(batch) if name is None else batch[name].to_pylist() for name in names]
        yield from zip(*columns, strict=True)
