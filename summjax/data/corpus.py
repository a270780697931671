"""DATA: which files hold the train, validation and test splits."""

import dataclasses
import hashlib
import re
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Self

from summjax.data.files import PathLike, content_stamp, plain_name
from summjax.data.records import USUAL_COLUMNS, Columns, Record, has_records, read_parallel, read_records
from summjax.errors import InputError

SPLITS = ("train", "validation", "test")

_SPLIT_NAMES = {"train": "train|training", "validation": "validation|valid|val|dev", "test": "test"}
_SOURCE_FILE = r"(?:{})[._](?:article|src|source)(?:\.filter)?(?:\.txt)?"
_SUMMARY_FILE = r"(?:{})[._](?:title|tgt|target)(?:\.filter)?(?:\.txt)?"
_RECORD_FILE = r"(?:{})(?:[-_.]\d+(?:-of-\d+)?)?\.(?:jsonl|ndjson|json|csv|tsv|parquet)"
_HELD_OUT_ONE_IN = 20
_LAYOUTS = "{0}.jsonl, or {0}.src.txt with {0}.tgt.txt, or Gigaword's own file names"


@dataclasses.dataclass(frozen=True)
class Split:
    """JSON Lines files, or a text file of sources followed by text files of references."""

    name: str
    files: tuple[Path, ...]
    parallel: bool = False
    shares_file: bool = False
    columns: Columns = USUAL_COLUMNS

    def __iter__(self) -> Iterator[Record]:
        if self.parallel:
            return read_parallel(self.files[0], self.files[1:])
        records = (record for file in self.files for record in read_records(file, self.columns))
        if self.shares_file:
            return (record for record in records if _split_of(record.source) == self.name)
        return records

    def fingerprint(self) -> str:
        """Changes whenever the records may have, and is the same in every process and on every host."""
        digest = hashlib.sha256(repr((self.name, self.parallel, self.shares_file, self.columns)).encode())
        for file in self.files:
            digest.update(content_stamp(file))
        return digest.hexdigest()

    def __str__(self) -> str:
        return f"the {self.name} part of {self.files[0]}" if self.shares_file else str(self.files[0])


@dataclasses.dataclass(frozen=True)
class Corpus:
    path: Path
    columns: Columns = USUAL_COLUMNS

    @classmethod
    def open(cls, path: PathLike, columns: Columns = USUAL_COLUMNS) -> Self:
        if not Path(path).exists():
            raise InputError(f"{path}: no such file or folder")
        if not Path(path).is_dir() and not has_records(path):
            raise InputError(f"{path}: data is a .jsonl file, or a folder with {_LAYOUTS.format('train')}")
        return cls(Path(path), columns)

    def split(self, name: str) -> Split:
        split = self.find(name)
        if split is None:
            raise InputError(f"{self.path}: no {name} split; expected {_LAYOUTS.format(name)}")
        return split

    def find(self, name: str) -> Split | None:
        if name == "all" and not self.path.is_dir():
            return Split(name, (self.path,), columns=self.columns)
        if name not in SPLITS:
            raise InputError(
                f"unknown split {name!r}; choose from {', '.join(SPLITS)}, or all for a single file"
            )
        if not self.path.is_dir():
            return Split(name, (self.path,), shares_file=True, columns=self.columns)
        names = _SPLIT_NAMES[name]
        records = self._files(_RECORD_FILE.format(names))
        sources, summaries = self._files(_SOURCE_FILE.format(names)), self._files(_SUMMARY_FILE.format(names))
        if name == "test" and not records + sources:
            sources, summaries = self._files(r"input\.txt"), self._files(r"task1_ref\d\.txt")
        elif len(summaries) > 1:
            raise self._ambiguous(name, summaries)
        shards = {plain_name(file) for file in records if re.search(r"\d", file.name)}
        if len(records + sources) > 1 and (sources or len(shards) < len(records)):
            raise self._ambiguous(name, records + sources)
        if records and all(map(has_records, records)):
            return Split(name, tuple(records), columns=self.columns)
        if bool(sources) != bool(summaries):
            missing = "summaries" if sources else "sources"
            raise InputError(f"{(sources + summaries)[0]}: the matching file of {missing} is missing")
        return Split(name, (*sources, *summaries), parallel=True) if sources else None

    def _files(self, pattern: str) -> list[Path]:
        # Gigaword's archive keeps its splits in these two folders.
        folders = [self.path, self.path / "train", self.path / "Giga"]
        files = (file for folder in folders if folder.is_dir() for file in sorted(folder.iterdir()))
        return [file for file in files if re.fullmatch(pattern, plain_name(file))]

    def _ambiguous(self, name: str, files: list[Path]) -> InputError:
        names = ", ".join(file.name for file in files)
        return InputError(f"{self.path}: more than one candidate for the {name} split ({names}); keep one")


def _split_of(source: str) -> str:
    """By a hash of the source, so that equal sources never land in two splits."""
    lot = zlib.crc32(" ".join(source.split()).encode()) % _HELD_OUT_ONE_IN
    return {0: "test", 1: "validation"}.get(lot, "train")
