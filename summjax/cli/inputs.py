"""The documents that a command's INPUT arguments name."""

import logging
from collections.abc import Iterable, Iterator

from summjax.base.errors import InputError
from summjax.data.buckets import is_bucket
from summjax.data.files import STANDARD_INPUT, as_path, display_name
from summjax.data.records import Columns, has_records, read_sources

logger = logging.getLogger(__name__)


def read_inputs(inputs: list[str] | None, source_column: str | None, lines: bool) -> Iterator[str]:
    """Checks all names at once, so that a mistake in the last doesn't cost the work on the first."""
    paths = inputs or [STANDARD_INPUT]
    for path in paths:
        if path != STANDARD_INPUT:
            _check(path)
    return (text for path in paths for text in _documents(path, Columns(source_column), lines))


def refuse_overwriting(output: str, inputs: Iterable[str]) -> None:
    target = as_path(output)
    for path in inputs:
        place = as_path("/dev/stdin" if path == STANDARD_INPUT else path)
        if (
            place == target
            if is_bucket(path) or is_bucket(output)
            else target.is_file() and place.exists() and target.samefile(place)
        ):
            raise InputError(f"{output}: is an input too, and would be overwritten")


def _documents(path: str, columns: Columns, lines: bool) -> Iterator[str]:
    count = blank = 0
    for text in read_sources(path, columns, lines=lines):
        count, blank = count + 1, blank + (not text.strip())
        yield text
    if not count and path != STANDARD_INPUT:
        raise InputError(f"{path}: the file is empty")
    if blank:
        logger.warning(f"{display_name(path)}: {blank:,} of {count:,} texts are empty")


def _check(path: str) -> None:
    place = as_path(path)
    if place.is_dir():
        raise InputError(f"{path}: is a folder; name its files, as in {path.rstrip('/')}/*.txt")
    if not place.exists():
        advice = "; to give the text itself, pipe it in" * (" " in path)
        raise InputError(f"{path}: no such file{advice}")
    has_records(path)  # Refuses spreadsheets and PDFs.
