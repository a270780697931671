"""One JSON object a line."""

import functools
from collections.abc import Iterable, Iterator

from pydantic_core import from_json

from summjax.data.fields import FieldError, Record, Wanted
from summjax.data.files import PathLike, display_name, read_lines
from summjax.errors import InputError


def read_json_lines(path: PathLike, wanted: Wanted) -> Iterator[Record]:
    return parse_json_lines(path, read_lines(path), wanted)


def parse_json_lines(path: PathLike, lines: Iterable[str], wanted: Wanted) -> Iterator[Record]:
    choose = functools.lru_cache(maxsize=64)(wanted.choose)
    for number, line in enumerate(lines, start=1):
        if not line.strip():
            continue
        try:
            fields = from_json(line, cache_strings="keys")
            if not isinstance(fields, dict):
                raise ValueError(f"found {type(fields).__name__}")
            chosen = choose(tuple(fields))
            source, summary = fields.get(chosen.source, ""), fields.get(chosen.summary, "")
            yield chosen.record(source, summary, fields.get(chosen.label), number)
        except ValueError as error:
            cause = str(error)
            if not isinstance(error, FieldError):
                cause = f"expected one JSON object a line ({cause.replace('line 1 column', 'column')})"
            raise InputError(f"{display_name(path)}, line {number}: {cause}") from error


def is_json_object(line: str) -> bool:
    try:
        return isinstance(from_json(line), dict)
    except ValueError:
        return False
