"""One JSON object a line, or one JSON document that lists them."""

import functools
import itertools
import re
from collections.abc import Iterable, Iterator
from typing import Any

from pydantic_core import from_json

from summjax.base.errors import InputError
from summjax.data.fields import SAMPLE_ROWS, Chosen, FieldError, Record, Wanted
from summjax.data.files import (
    MAX_LINE_CHARACTERS,
    PathLike,
    display_name,
    is_fence,
    is_pipe,
    joined,
    plain_name,
    read_lines,
)

MAX_DOCUMENT_CHARACTERS = 1_000_000_000

_DOCUMENT_START = re.compile(r'\s*(?:(?:\[\s*\{|\[|\{)\s*$|\[\s*\{\s*")')


def read_json_lines(path: PathLike, wanted: Wanted) -> Iterator[Record]:
    longest = MAX_DOCUMENT_CHARACTERS if plain_name(path).endswith(".json") else MAX_LINE_CHARACTERS
    return parse_json_lines(path, read_lines(path, longest, wanted.columns.text_encoding), wanted)


def parse_json_lines(path: PathLike, lines: Iterable[str], wanted: Wanted) -> Iterator[Record]:
    first, lines = first_line(lines)
    unit, parse = ("record", _listed) if _DOCUMENT_START.match(first) else ("line", _one_a_line)
    records = parse(path, lines)
    head = list(itertools.islice(records, 1 if is_pipe(path) else SAMPLE_ROWS))
    sample = [fields for _, fields in head if isinstance(fields, dict)]

    @functools.lru_cache(maxsize=64)
    def choose(keys: tuple[str, ...]) -> tuple[Chosen, tuple[str | None, ...]]:
        chosen = wanted.choose(keys, sample)
        return chosen, chosen.names

    for number, fields in itertools.chain(head, records):
        try:
            if not isinstance(fields, dict):
                raise FieldError(f"expected one JSON object a {unit} (found {type(fields).__name__})")
            chosen, names = choose(tuple(fields))
            yield chosen.record([*map(fields.get, names)], number)
        except FieldError as error:
            raise InputError(f"{display_name(path)}, {unit} {number}: {error}") from error


def first_line(lines: Iterable[str]) -> tuple[str, Iterator[str]]:
    """The first that has any content, and all of them again."""
    ahead, lines = itertools.tee(lines)
    return next((line for line in ahead if line.strip() and not is_fence(line)), ""), lines


def starts_json(line: str) -> bool:
    try:
        return bool(_DOCUMENT_START.match(line)) or isinstance(from_json(line), dict)
    except ValueError:
        return False


def _one_a_line(path: PathLike, lines: Iterable[str]) -> Iterator[tuple[int, Any]]:
    for number, line in enumerate(lines, start=1):
        try:
            yield number, from_json(line.removeprefix("\ufeff"), cache_strings="keys")  # Of joined files.
        except ValueError as error:
            if line.strip() and not is_fence(line):
                cause = str(error).replace("line 1 column", "column")
                raise InputError(
                    f"{display_name(path)}, line {number}: expected one JSON object a line ({cause})"
                ) from error


def _listed(path: PathLike, lines: Iterable[str]) -> Iterator[tuple[int, Any]]:
    text = joined(path, lines, MAX_DOCUMENT_CHARACTERS)
    try:
        found = from_json(text, cache_strings="keys")
    except ValueError as error:
        raise InputError(
            f"{display_name(path)}: expected one JSON object a line, or one list of them ({error})"
        ) from error
    return enumerate(found if isinstance(found, list) else [found], start=1)
