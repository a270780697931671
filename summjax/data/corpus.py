"""DATA: a folder, a file or a TFDS data set, seen as train, validation and test splits."""

import dataclasses
import functools
import hashlib
import itertools
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, Self

from summjax.base.cache import Store, built_once
from summjax.base.errors import InputError
from summjax.data import tfds
from summjax.data.buckets import is_bucket
from summjax.data.fields import USUAL_COLUMNS, Columns, Labelled, Record
from summjax.data.files import PathLike, as_path
from summjax.data.folders import Folder, records_part
from summjax.data.part import SPLIT_NAMES, Part
from summjax.data.records import has_records, read_labelled

SPLITS = tuple(SPLIT_NAMES)

_FOLDS = 20
_HELD_OUT_FOLDS = {"test": 0, "validation": 1}
_LAYOUTS = (
    "{0}.jsonl (or .csv, .tsv, .parquet, .bin), or {0}.src.txt with {0}.tgt.txt, "
    "or the own files of Gigaword, DUC, CNN/Daily Mail, XSum or LCSTS"
)


@dataclasses.dataclass(frozen=True)
class Split:
    name: str
    parts: Sequence[Part]
    folds: frozenset[int] | None = None
    """Where splits share their files: the folds that are this one's."""

    @property
    def shares_file(self) -> bool:
        return self.folds is not None

    def __iter__(self) -> Iterator[Record]:
        records, folds = itertools.chain.from_iterable(part.read() for part in self.parts), self.folds
        return records if folds is None else (record for record in records if _fold(record.source) in folds)

    def labelled(self, columns: Columns) -> Iterator[tuple[str, Labelled]]:
        """The records as a classifier reads them, each after the name of its file."""
        for file in (file for part in self.parts for file in part.files):
            for record in read_labelled(file, columns):
                if self.folds is None or _fold(record.source) in self.folds:
                    yield file, record

    def fingerprint(self) -> str:
        """Changes whenever the records may have, and is the same in every process and on every host."""
        digest = hashlib.sha256(repr((self.name, sorted(self.folds or ()))).encode())
        for part in self.parts:
            digest.update(part.fingerprint)
        return digest.hexdigest()

    def __str__(self) -> str:
        labels = " and ".join(part.label for part in self.parts)
        return f"the {self.name} part of {labels}" if self.shares_file else labels


class Corpus:
    def __init__(
        self,
        path: str,
        columns: Columns,
        own: Callable[[str], Part | None],
        undivided: Callable[[], Part | None],
        other_splits: Iterable[str] = (),
    ) -> None:
        """`own` finds a split that the corpus has by itself. `undivided` stands in for the others."""
        self.path, self.columns = path, columns
        self._own, self._undivided = functools.cache(own), functools.cache(undivided)
        self._names = list(dict.fromkeys([*SPLITS, *other_splits]))

    @classmethod
    def open(cls, path: PathLike, columns: Columns = USUAL_COLUMNS) -> Self:
        if (name := str(path)).startswith(tfds.PREFIX):
            prepared = tfds.Prepared.named(name.removeprefix(tfds.PREFIX), columns)
            return cls(name, columns, prepared.find, prepared.undivided, prepared.parts)
        place = as_path(path)
        name = str(place if is_bucket(path) else Path(path))
        if not place.exists():
            raise InputError(f"{name}: no such file or folder")
        if not place.is_dir():
            if not has_records(name):
                raise InputError(
                    f"{name}: data is a .jsonl, .csv, .tsv or .parquet file, tfds:NAME, "
                    f"or a folder with {_LAYOUTS.format('train')}"
                )
            part = records_part([name], columns)
            return cls(name, columns, lambda _: None, lambda: part)
        # Hugging Face's folders have a file of the first name too.
        if (place / tfds.INFO_FILE).exists() and (place / tfds.FEATURES_FILE).exists():
            prepared = tfds.Prepared.in_folder(name, columns)
            return cls(name, columns, prepared.find, prepared.undivided, prepared.parts)
        folder = Folder(name, columns)
        return cls(name, columns, folder.find, folder.undivided)

    def split(self, name: str) -> Split:
        split = self.find(name)
        if split is None:
            others = [other for other in self._names if self._own(other)]
            expected = f"expected {_LAYOUTS.format(name)}. To have one file split, name that file"
            hint = f"it has {', '.join(others)}" if others else expected
            raise InputError(f"{self.path}: no {name} split; {hint}")
        return split

    def for_training(self) -> list[Split]:
        """The training split, and the validation split if there is one."""
        return list(filter(None, (self.split("train"), self.find("validation"))))

    def store(self, kind: str, recipe: tuple[Any, ...], build: Callable[[list[Split], Path], Any]) -> Store:
        """What `build` makes of the splits for training, cached until they or the `recipe` change."""
        splits = self.for_training()
        key = *recipe, [split.fingerprint() for split in splits]
        return built_once(kind, key, functools.partial(build, splits))

    def find(self, name: str) -> Split | None:
        if name == "all":
            parts = {id(part): part for part in map(self._own, self._names) if part}
            everything = list(parts.values()) or list(filter(None, [self._undivided()]))
            return Split(name, everything) if everything else None
        if name not in self._names:
            raise InputError(f"unknown split {name!r}; choose from {', '.join(self._names)} or all")
        own = self._own(name)
        if own and name != "train":
            return Split(name, [own])
        shared = self._undivided()
        if shared is None or (own and own is not shared):
            return Split(name, [own]) if own else None
        if name != "train":
            return Split(name, [shared], frozenset([_HELD_OUT_FOLDS[name]]))
        held_out = {fold for other, fold in _HELD_OUT_FOLDS.items() if not self._own(other)}
        return Split(name, [shared], frozenset(range(_FOLDS)) - held_out if held_out else None)


def _fold(source: str) -> int:
    """A hash of the source, so that equal sources never land in two splits."""
    return zlib.crc32(" ".join(source.split()).encode()) % _FOLDS
