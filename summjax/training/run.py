"""RUN: the folder that holds a model's config, vocabulary, checkpoints and metrics."""

import contextlib
import dataclasses
import hashlib
import json
import logging
from collections.abc import Iterator
from pathlib import Path
from typing import Self

import filelock
import pydantic
import yaml

from summjax.data.files import PathLike, whole_file
from summjax.errors import InputError
from summjax.text.conventions import Conventions
from summjax.text.vocabulary import Vocabulary
from summjax.training.config import Config, load_config

logger = logging.getLogger(__name__)

FORMAT = 1

_MANIFEST, _CONFIG, _VOCABULARY, _LOCK = "run.json", "config.yaml", "vocabulary.txt", ".lock"
_FIXED_KEYS = {"data.vocabulary_size", "data.min_count", "data.lowercase", "optimizer.name"}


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
            _MANIFEST: json.dumps(dataclasses.asdict(manifest), indent=2) + "\n",  # First: it marks a run.
            _CONFIG: yaml.safe_dump(self.config.model_dump(mode="json"), sort_keys=False),
            _VOCABULARY: "".join(f"{word}\n" for word in self.vocabulary.words),
        }
        for name, text in contents.items():
            with whole_file(self.folder / name) as file:
                file.write(text)

    def check_continues(self, earlier: "Run") -> None:
        """Refuses changes that would make the earlier weights mean something else, and logs the rest."""
        before, now = _flat(earlier.config), _flat(self.config)
        changed = {
            key: f"{key}: {old} -> {now.get(key)}" for key, old in before.items() if old != now.get(key)
        }
        shape = {
            f"model.{key}" for key, _ in earlier.config.model if key not in earlier.config.model.adjustable
        }
        changes = [change for key, change in changed.items() if key in shape | _FIXED_KEYS]
        if earlier.data.digest != self.data.digest:
            changes.append(f"data: {earlier.data} -> {self.data}")
        if changes:
            listed = "".join(f"\n  {change}" for change in changes)
            raise InputError(
                f"{self.folder} was trained differently; undo these changes or name a new run:{listed}"
            )
        if changed:
            logger.info("Changed since the run last trained: %s", "; ".join(changed.values()))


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
        fields = dict(json.loads(path.read_bytes()))
        if fields.get("format", FORMAT) == FORMAT:
            return pydantic.TypeAdapter(_Manifest).validate_python(fields)
    except (TypeError, ValueError) as error:
        raise InputError(f"{path}: damaged, or not a summjax run's manifest") from error
    raise InputError(f"{path}: has format {fields['format']}, but this summjax reads {FORMAT}; upgrade it")


def _read_vocabulary(path: Path) -> Vocabulary:
    # Not as user input is read: a word may be a NUL or a byte order mark.
    words = path.read_text(encoding="utf-8", errors="replace").removesuffix("\n").split("\n")
    lines: dict[str, int] = {}
    for number, word in enumerate(words, start=1):
        if not word or word in lines:
            cause = f"repeats {word!r} from line {lines[word]}" if word else "is blank"
            raise InputError(f"{path}, line {number}: {cause}")
        lines[word] = number
    return Vocabulary(lines)


def _flat(config: Config) -> dict[str, object]:
    sections = {name: keys for name, keys in config.model_dump().items() if isinstance(keys, dict)}
    flat = {f"{name}.{key}": value for name, keys in sections.items() for key, value in keys.items()}
    return flat | {"precision": config.precision}


def _digest(vocabulary: Vocabulary) -> str:
    return hashlib.sha256("\n".join(vocabulary.words).encode()).hexdigest()[:16]
