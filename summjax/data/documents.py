"""The texts that files and folders hold, each with what tells its result from the others."""

import dataclasses
import logging
import os
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from summjax.base.errors import InputError
from summjax.data.buckets import is_bucket
from summjax.data.fields import Columns, InputText
from summjax.data.files import STANDARD_INPUT, PathLike, as_path, display_name, list_folder, path_list
from summjax.data.records import has_known_name, has_records, read_sources

logger = logging.getLogger(__name__)


@dataclasses.dataclass(frozen=True)
class Documents:
    """Each iteration reads the files, one text at a time."""

    files: Sequence[str]
    in_folders: frozenset[str]
    columns: Columns
    lines: bool
    keep: tuple[str, ...]
    unreadable: set[str] = dataclasses.field(default_factory=set)
    """The files of folders that have so far given an `error` in place of their text."""

    def __iter__(self) -> Iterator[InputText]:
        has_tables = any(map(has_records, self.files))
        for path in self.files:
            name = os.fsencode(path).decode(errors="replace")
            place, count = {} if self.files == [STANDARD_INPUT] else {"file": name}, 0
            try:
                for text in self._texts(path):
                    count, fields = count + 1, getattr(text, "fields", None)
                    if fields is None and (self.keep or self.columns.source) and not has_tables:
                        raise InputError(
                            f"{display_name(path)}: has no columns for --keep or --source-column"
                        )
                    if place and fields and "file" in fields:
                        fields["input_file"] = fields.pop("file")
                    yield InputText(text, place | (fields or {}))
            except InputError as error:  # One bad file must not cost the rest of its folder.
                self.unreadable.add(path)
                if count or path not in self.in_folders or self.unreadable.issuperset(self.files):
                    raise
                logger.warning(f"{error} (its result is empty)")
                yield InputText("", place | {"error": str(error).removeprefix(path).lstrip(":, ")})

    def _texts(self, path: str) -> Iterator[str]:
        count = blank = 0
        for text in read_sources(path, self.columns, lines=self.lines, keep=self.keep):
            count, blank = count + 1, blank + (not text.strip())
            yield text
        if not count and path != STANDARD_INPUT:
            raise InputError(f"{path}: the file is empty")
        if blank:
            logger.warning(f"{display_name(path)}: {blank:,} of {count:,} texts are empty")


def read_documents(
    paths: PathLike | Iterable[PathLike],
    *,
    lines: bool = False,
    source_column: str | None = None,
    keep: str | Iterable[str] = (),
    encoding: str | None = None,
) -> Documents:
    """The texts of files and folders: strings, each with its `id`, `file` and kept columns in `.fields`.

    All names are checked at once, so that a mistake in the last doesn't cost the work on the first.
    """
    files: list[str] = []
    in_folders: set[str] = set()
    for path in map(str, path_list(paths)):
        if path == STANDARD_INPUT:
            files.append(path)
        elif as_path(path).is_dir():
            files += (found := _readable_files(path))
            in_folders.update(found)
        elif as_path(path).exists():
            has_records(path)  # Refuses the formats that can't be read.
            files.append(path)
        else:
            raise InputError(
                f"{path}: no such file" + "; to give the text itself, pipe it in" * (" " in path)
            )
    kept = (keep,) if isinstance(keep, str) else tuple(keep)
    return Documents(files, frozenset(in_folders), Columns(source_column, encoding=encoding), lines, kept)


def _readable_files(folder: str) -> list[str]:
    files = sorted(_walk(folder.rstrip("/")), key=lambda path: path.split("/"))
    known = list(filter(has_known_name, files))
    if not known:
        raise InputError(f"{folder}: holds no text, HTML, Markdown, PDF, mail or table")
    if others := [path for path in files if not has_known_name(path)]:
        names = ", ".join(others[:3]) + ", ..." * (len(others) > 3)
        logger.warning(
            f"{folder}: skipped {len(others):,} of {len(files):,} files for their format ({names})"
        )
    return known


def _walk(folder: str) -> Iterator[str]:
    """Without hidden files, Office's lock files, and links to folders, which may go round in a circle."""
    files, folders = list_folder(folder)
    yield from (f"{folder}/{name}" for name in files if not name.startswith((".", "~$")))
    for name in folders:
        if not name.startswith((".", "__MACOSX")) and (
            is_bucket(folder) or not Path(folder, name).is_symlink()
        ):
            yield from _walk(f"{folder}/{name}")
