"""Finding and reading a run's checkpoints, without Orbax. One counts once Orbax has committed it."""

import dataclasses
import logging
import os
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import pydantic

from summjax.base.errors import InputError
from summjax.data.buckets import is_bucket
from summjax.devices.internals import COMMIT_MARK, JSON_FILE, read_orbax_arrays

logger = logging.getLogger(__name__)

T = TypeVar("T")

CHECKPOINTS = "checkpoints"

_NOT_THE_FILES_FAULT = re.compile(
    "RESOURCE_EXHAUSTED|UNAVAILABLE|DEADLINE_EXCEEDED|PERMISSION_DENIED|UNAUTHENTICATED|ABORTED"
)


@dataclasses.dataclass
class Progress:
    """All that a run carries besides arrays. The data position and the dropout key derive from `step`."""

    model: dict[str, Any]
    step: int = 0
    examples: int = 0
    seconds: float = 0.0
    validation_loss: float | None = None
    best_step: int | None = None
    best_merit: float | None = None
    best_criterion: str = ""
    validations_since_best: int = 0
    stalls: int = 0
    """All the validations that brought no new best."""
    former_best_steps: list[int] = dataclasses.field(default_factory=list)
    """The best by criteria that no longer hold. Nothing shows them to be worse, so they are kept."""
    checksums: dict[str, int] = dataclasses.field(default_factory=dict)
    """Of each part of the state. The array files have none, so changed bytes could pass for weights."""

    def verify(self, checksums: dict[str, int]) -> None:
        if any(self.checksums.get(name, found) != found for name, found in checksums.items()):
            raise ValueError("its arrays are not those that were saved")


def checksum(arrays: list[Any]) -> Any:
    """Of NumPy's or JAX's arrays. A sum of integers, and so the same however they are split."""

    def of_array(array: Any) -> Any:
        bits = array.astype(np.float32).view(np.uint32)
        return (bits ^ (bits >> 15)).sum(dtype=np.uint32)

    with np.errstate(over="ignore"):
        return sum(map(of_array, arrays), np.uint32(0)) * np.uint32(0x85EBCA6B)


class Checkpoints:
    def __init__(self, run_folder: Path) -> None:
        self.folder = run_folder / CHECKPOINTS

    def steps(self) -> list[int]:
        return sorted(int(path.name) for path in self._entries() if self._is_committed(path))

    def progress_file(self, step: int) -> Path:
        return self.folder / str(step) / "progress" / JSON_FILE

    def progress(self, step: int) -> Progress:
        return pydantic.TypeAdapter(Progress).validate_json(self.progress_file(step).read_bytes())

    def params(self, step: int, progress: Progress) -> dict[tuple[str, ...], np.ndarray]:
        arrays = read_orbax_arrays(self.folder / str(step) / "params")
        progress.verify({"params": int(checksum(list(arrays.values())))})
        return arrays

    def first_readable(self, steps: list[int], read: Callable[[int], T]) -> T:
        """`read` of the first of `steps` that is not damaged."""
        failures = []
        for step in steps:
            try:
                result = read(step)
            except InputError:
                raise
            except Exception as error:  # Orbax and TensorStore have no error class of their own.
                failures.append(f"{self.folder / str(step)} can't be read ({root_cause(error)})")
                if not is_damage(error):  # Falling back would throw good training away.
                    raise InputError(failures[-1]) from error
                continue
            for failure in failures:
                logger.warning("%s; using step %d instead", failure, step)
            return result
        raise InputError(failures[0] if failures else f"{self.folder.parent}: has no checkpoint yet")

    def _entries(self) -> list[Path]:
        return list(self.folder.iterdir()) if self.folder.exists() else []

    def _is_committed(self, path: Path) -> bool:
        return path.name.isdecimal() and (not is_bucket(path) or (path / COMMIT_MARK).exists())


def is_damage(error: BaseException) -> bool:
    """False for a lack of memory, rights or network, which says nothing about the checkpoint."""
    missing = isinstance(error, FileNotFoundError | NotADirectoryError | IsADirectoryError)
    if (
        (isinstance(error, MemoryError | OSError) and not missing)
        or type(error).__module__.startswith(("gcsfs", "aiohttp", "requests", "google"))
        or _NOT_THE_FILES_FAULT.search(str(error))
    ):
        return False
    return error.__cause__ is None or is_damage(error.__cause__)


def root_cause(error: BaseException) -> str:
    if error.__cause__ is not None:
        return root_cause(error.__cause__)
    text = str(error) or type(error).__name__
    if code := re.search(r"os_error_code='(\d+)'", text):  # As TensorStore writes it.
        return os.strerror(int(code[1]))
    return text.splitlines()[0].split(" [source locations")[0][:200]
