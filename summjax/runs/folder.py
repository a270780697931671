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
from summjax.runs.migrations import FORMAT, upgraded_manifest
from summjax.text.conventions import Conventions

MANIFEST, CONFIG, WEIGHTS, SOURCES = "run.json", "config.yaml", "weights.safetensors", "source_hashes.bin"

Files = Mapping[str, bytes]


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
    """Set for a neural model."""
    weights_digest: str | None = None
    """Set where the weights are one finished file, and not checkpoints."""
    sources_digest: str | None = None
    """Set where the training sources are remembered."""

    @classmethod
    def read(cls, folder: Path) -> Self:
        if not is_run(folder):
            raise InputError(f"{folder}: not a summjax run or export (it has no {MANIFEST})")
        path = folder / MANIFEST
        try:
            fields = upgraded_manifest(dict(json.loads(path.read_bytes())), path)
            return pydantic.TypeAdapter(cls).validate_python(fields)
        except InputError:
            raise
        except (KeyError, TypeError, ValueError) as error:
            raise InputError(f"{path}: damaged, or not a summjax run's manifest") from error


def is_run(folder: Path) -> bool:
    return (folder / MANIFEST).is_file()


def folder_files(manifest: Manifest, config: Settings, others: Files) -> Files:
    """The manifest comes first: it marks the folder as ours, and its digests show what is missing."""
    fields = {"format": FORMAT, **dataclasses.asdict(manifest)}
    for key, name in (("weights_digest", WEIGHTS), ("sources_digest", SOURCES)):
        fields[key] = digest(others[name]) if name in others else None
    return {
        MANIFEST: f"{json.dumps(fields, indent=2)}\n".encode(),
        CONFIG: yaml_file(config.model_dump(mode="json")),
        **others,
    }


def write_files(folder: Path, files: Files) -> None:
    for name, content in files.items():
        with whole_file(folder / name, binary=True) as file:
            file.write(content)


def read_file(path: Path) -> bytes:
    if not path.is_file():
        raise InputError(f"{path}: is missing; the folder was not written or copied whole")
    return path.read_bytes()


def yaml_file(values: dict[str, Any]) -> bytes:
    return yaml.safe_dump(values, sort_keys=False).encode()


def read_yaml(path: Path) -> dict[str, Any]:
    values = parse_yaml(read_file(path).decode(errors="replace"), str(path))
    if not isinstance(values, dict):
        raise InputError(f"{path}: expected sections such as 'model:' and 'training:'")
    return values


def weights_file(arrays: Mapping[str, np.ndarray]) -> bytes:
    return safetensors.numpy.save({name: np.array(array, order="C") for name, array in arrays.items()})


def read_weights(folder: Path, manifest: Manifest) -> dict[str, np.ndarray]:
    content = read_file(folder / WEIGHTS)
    if digest(content) != manifest.weights_digest:
        raise InputError(f"{folder / WEIGHTS}: damaged, or not the weights that were saved here")
    return safetensors.numpy.load(content)


def digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:16]
