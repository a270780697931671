"""RUN: the folder that holds a model's config, vocabulary, checkpoints and metrics."""

import contextlib
import dataclasses
import hashlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Self

import filelock
import msgspec
import yaml

from summjax.data.files import PathLike, read_lines, whole_file
from summjax.errors import InputError
from summjax.text.conventions import Conventions
from summjax.text.vocabulary import Vocabulary
from summjax.training.config import Config, load_config

FORMAT = 1

_MANIFEST, _CONFIG, _VOCABULARY, _LOCK = "run.json", "config.yaml", "vocabulary.txt", ".lock"
_FIXED_KEYS = {"data": ("vocabulary_size", "min_count", "lowercase"), "optimizer": ("name",)}


@dataclasses.dataclass(frozen=True)
class DataIdentity:
    path: str
    pairs: int
    digest: str

    def __str__(self) -> str:
        return f"{self.path} ({self.pairs:,} training pairs, digest {self.digest})"


@dataclasses.dataclass(frozen=True)
class _Manifest:
    format: int
    conventions: Conventions
    data: DataIdentity
    vocabulary_digest: str


@dataclasses.dataclass(frozen=True)
class Run:
    folder: Path
    config: Config
    vocabulary: Vocabulary
    conventions: Conventions
    data: DataIdentity

    @staticmethod
    def exists(folder: PathLike) -> bool:
        return Path(folder, _MANIFEST).is_file()

    @classmethod
    def open(cls, folder: PathLike) -> Self:
        folder = Path(folder).absolute()
        if not cls.exists(folder):
            raise InputError(f"{folder}: not a summjax run (it has no {_MANIFEST})")
        manifest = _read_manifest(folder / _MANIFEST)
        vocabulary = _read_vocabulary(folder / _VOCABULARY)
        if _digest(vocabulary) != manifest.vocabulary_digest:
            raise InputError(f"{folder / _VOCABULARY}: not the vocabulary that this run was trained with")
        return cls(folder, load_config(folder / _CONFIG), vocabulary, manifest.conventions, manifest.data)

    def save(self) -> None:
        manifest = _Manifest(FORMAT, self.conventions, self.data, _digest(self.vocabulary))
        contents = {
            _MANIFEST: msgspec.json.format(msgspec.json.encode(manifest)).decode()
            + "\n",  # First: it marks a run.
            _CONFIG: yaml.safe_dump(self.config.model_dump(mode="json"), sort_keys=False),
            _VOCABULARY: "".join(f"{word}\n" for word in self.vocabulary.words),
        }
        for name, text in contents.items():
            with whole_file(self.folder / name) as file:
                file.write(text)

    def check_continues(self, earlier: "Run") -> None:
        """Refuses changes that would make the earlier run's weights mean something else."""
        before, now = earlier.config.model_dump(), self.config.model_dump()
        model_keys = [key for key in before["model"] if key not in earlier.config.model.adjustable]
        changes = [
            f"{section}.{key}: {before[section][key]} -> {now[section].get(key)}"
            for section, keys in ({"model": model_keys} | _FIXED_KEYS).items()
            for key in keys
            if before[section][key] != now[section].get(key)
        ]
        if earlier.data.digest != self.data.digest:
            changes.append(f"data: {earlier.data} -> {self.data}")
        if changes:
            listed = "".join(f"\n  {change}" for change in changes)
            raise InputError(
                f"{self.folder} was trained differently; undo these changes or name a new run:{listed}"
            )


def check_usable_as_run(folder: Path) -> None:
    if folder.exists() and not Run.exists(folder):
        if not folder.is_dir():
            raise InputError(f"{folder}: is a file, not a run")
        if any(not entry.name.startswith(".") for entry in folder.iterdir()):
            raise InputError(f"{folder}: not a summjax run, and not empty; name a new or empty folder")


@contextlib.contextmanager
def exclusive(folder: Path) -> Iterator[None]:
    """Creates the folder and keeps other trainers out of it. The lock ends with the process."""
    folder.mkdir(parents=True, exist_ok=True)
    try:
        lock = filelock.FileLock(folder / _LOCK).acquire(blocking=False)
    except filelock.Timeout:
        raise InputError(f"{folder}: another process is training this run") from None
    with lock:
        yield


def _read_manifest(path: Path) -> _Manifest:
    try:
        fields = msgspec.json.decode(path.read_bytes(), type=dict[str, Any])
        if fields.get("format", FORMAT) != FORMAT:
            raise InputError(
                f"{path}: has format {fields['format']}, but this summjax reads {FORMAT}; upgrade it"
            )
        return msgspec.convert(fields, _Manifest)
    except msgspec.DecodeError as error:
        raise InputError(f"{path}: not a summjax run's manifest ({error})") from error


def _read_vocabulary(path: Path) -> Vocabulary:
    lines: dict[str, int] = {}
    for number, word in enumerate(read_lines(path), start=1):
        if not word or word in lines:
            cause = f"repeats {word!r} from line {lines[word]}" if word else "is blank"
            raise InputError(f"{path}, line {number}: {cause}")
        lines[word] = number
    return Vocabulary(lines)


def _digest(vocabulary: Vocabulary) -> str:
    return hashlib.sha256("\n".join(vocabulary.words).encode()).hexdigest()[:16]
