"""The files of a run or an export, whatever kind of model it holds. Needs no JAX."""

import dataclasses
import hashlib
import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Self

import numpy as np
import pydantic
import safetensors.numpy
import yaml

from summjax.base.errors import InputError
from summjax.base.settings import Settings
from summjax.base.yaml_text import parse_yaml
from summjax.data.files import whole_file
from summjax.runs.config_files import ConfigValues
from summjax.text.conventions import Conventions

FORMAT = 1

MANIFEST, CONFIG, WEIGHTS = "run.json", "config.yaml", "weights.safetensors"


@dataclasses.dataclass(frozen=True)
class DataIdentity:
    path: str
    pairs: int
    digest: str

    def __str__(self) -> str:
        counted = f"{self.pairs:,} training pairs, " if self.pairs else ""
        return f"{self.path} ({counted}digest {self.digest})"


@dataclasses.dataclass(frozen=True)
class Manifest:
    data: DataIdentity
    conventions: Conventions = dataclasses.field(default_factory=Conventions)
    vocabulary_digest: str | None = None
    weights_digest: str | None = None
    """Set where the weights are one finished file, and not checkpoints."""

    @classmethod
    def read(cls, folder: Path) -> Self:
        if not is_run(folder):
            raise InputError(f"{folder}: not a summjax run or export (it has no {MANIFEST})")
        path = folder / MANIFEST
        try:
            fields = dict(json.loads(path.read_bytes()))
            if (version := fields.pop("format")) == FORMAT:
                return pydantic.TypeAdapter(cls).validate_python(fields)
        except (KeyError, TypeError, ValueError) as error:
            raise InputError(f"{path}: damaged, or not a summjax run's manifest") from error
        raise InputError(f"{path}: has format {version}, but this summjax reads {FORMAT}; upgrade it")


def is_run(folder: Path) -> bool:
    return (folder / MANIFEST).is_file()


def check_usable_as_run(folder: Path) -> None:
    if folder.exists() and not is_run(folder):
        if not folder.is_dir():
            raise InputError(f"{folder}: is a file, not a run")
        if any(not entry.name.startswith(".") for entry in folder.iterdir()):
            raise InputError(f"{folder}: not a summjax run, and not empty; name a new or empty folder")


def folder_files(manifest: Manifest, config: Settings, others: Mapping[str, bytes]) -> dict[str, bytes]:
    """The manifest comes first: it marks the folder as ours, and its digests show what is missing."""
    fields = {"format": FORMAT, **dataclasses.asdict(manifest)}
    return {
        MANIFEST: f"{json.dumps(fields, indent=2)}\n".encode(),
        CONFIG: yaml.safe_dump(config.model_dump(mode="json"), sort_keys=False).encode(),
        **others,
    }


def write_files(folder: Path, files: Mapping[str, bytes]) -> None:
    for name, content in files.items():
        with whole_file(folder / name, binary=True) as file:
            file.write(content)


def stored_config(folder: Path) -> ConfigValues:
    path = folder / CONFIG
    values = parse_yaml(read_file(path).decode(errors="replace"), str(path))
    if not isinstance(values, dict):
        raise InputError(f"{path}: expected sections such as 'model:' and 'training:'")
    return ConfigValues(values, str(path))


def read_file(path: Path) -> bytes:
    if not path.is_file():
        raise InputError(f"{path}: is missing; the folder was not written or copied whole")
    return path.read_bytes()


def weights_file(arrays: Mapping[str, np.ndarray]) -> bytes:
    return safetensors.numpy.save({name: np.array(array, order="C") for name, array in arrays.items()})


def read_weights(folder: Path, manifest: Manifest) -> dict[str, np.ndarray]:
    content = read_file(folder / WEIGHTS)
    if digest(content) != manifest.weights_digest:
        raise InputError(f"{folder / WEIGHTS}: damaged, or not the weights that were saved here")
    return safetensors.numpy.load(content)


def digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:16]


def differences(before: Settings, now: Settings) -> dict[str, str]:
    """A line for each dotted key whose value has changed."""

    def flat(values: Any, key: str) -> dict[str, Any]:
        if not isinstance(values, dict):
            return {key[1:]: values}
        return {k: v for name, value in values.items() for k, v in flat(value, f"{key}.{name}").items()}

    old, new = flat(before.model_dump(), ""), flat(now.model_dump(), "")
    changed = {
        key: f"{key}: {value} -> {new.get(key)}" for key, value in old.items() if value != new.get(key)
    }
    return {"model.name": changed["model.name"]} if "model.name" in changed else changed


def refuse_changes(folder: Path, changes: list[str], before: DataIdentity, now: DataIdentity) -> None:
    changes = changes + [f"data: {before} -> {now}"] * (before.digest != now.digest)
    if changes:
        listed = "".join(f"\n  {change}" for change in changes)
        raise InputError(f"{folder} was trained differently; undo these changes or name a new run:{listed}")
