"""Saving and restoring with Orbax. A checkpoint counts once Orbax has committed it."""

import contextlib
import dataclasses
import logging
import os
import re
import sys
import uuid
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, TypeVar

import jax
import jax.numpy as jnp
import orbax.checkpoint as ocp
import pydantic
from etils import epath
from jaxtyping import Array, PyTree

from summjax.base.errors import InputError
from summjax.data.files import is_bucket
from summjax.devices import hosts
from summjax.training.step import TrainState

logger = logging.getLogger(__name__)

T = TypeVar("T")

_COMMIT_MARK = "commit_success.txt"  # A bucket can't rename, so there Orbax writes this last.
_LEFTOVER = re.compile(r"\d+\.(?:deleted-|orbax-checkpoint-tmp).*")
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

    def verify(self, parts: dict[str, PyTree]) -> None:
        if any(
            int(_checksum(parts[name])) != self.checksums[name] for name in parts if name in self.checksums
        ):
            raise ValueError("its arrays are not those that were saved")


class Checkpoints:
    def __init__(self, run_folder: Path) -> None:
        self.folder = run_folder / "checkpoints"
        self._checkpointer: ocp.AsyncCheckpointer | None = None
        self._saving: tuple[int, set[int | None]] | None = None

    def steps(self) -> list[int]:
        return sorted(int(path.name) for path in self._entries() if self._is_committed(path))

    def save(self, state: TrainState, progress: Progress, keep: int) -> None:
        """Returns once the arrays are copied. The best and the latest `keep` outlive the commit."""
        self.close()
        latest = [*self.steps(), progress.step][-keep:] if hosts.is_first() else []
        progress.checksums = {name: int(_checksum(tree)) for name, tree in state._asdict().items()}
        arrays = {name: ocp.args.StandardSave(tree) for name, tree in state._asdict().items()}
        contents = ocp.args.Composite(progress=ocp.args.JsonSave(dataclasses.asdict(progress)), **arrays)
        self._checkpointer = self._checkpointer or ocp.AsyncCheckpointer(
            ocp.CompositeCheckpointHandler(), timeout_secs=hosts.patience()
        )
        with self._explaining_failure(progress.step):
            self.folder.mkdir(exist_ok=True)
            self._checkpointer.save(epath.Path(self.folder / str(progress.step)), args=contents)
        self._saving = progress.step, {*latest, progress.best_step, *progress.former_best_steps}

    def close(self) -> None:
        """Waits for the save in progress, and only then deletes what it replaces."""
        if self._saving is None or self._checkpointer is None:
            return
        (step, kept), self._saving = self._saving, None
        with self._explaining_failure(step):
            self._checkpointer.wait_until_finished()
        if hosts.is_first():
            for old in set(self.steps()) - kept:
                self._withdraw(old, "deleted")
            self._delete_leftovers()

    def progress(self, step: int) -> Progress:
        notes = self.folder / str(step) / "progress" / "metadata"
        return pydantic.TypeAdapter(Progress).validate_json(notes.read_bytes())

    def restore(self, step: int, **layouts: PyTree) -> dict[str, PyTree]:
        """The named parts of a `TrainState`, placed as `layouts` say. It waits for no other host."""
        handler, folder = ocp.StandardCheckpointHandler(), epath.Path(self.folder / str(step))
        with _libraries_silenced():
            return {
                name: jax.block_until_ready(
                    handler.restore(folder / name, args=ocp.args.StandardRestore(layout))
                )
                for name, layout in layouts.items()
            }

    def first_readable(self, steps: list[int], read: Callable[[int], T]) -> T:
        """`read` of the first of `steps` that is not damaged."""
        failures = []
        for step in steps:
            try:
                result = read(step)
            except InputError:
                raise
            except Exception as error:  # Orbax and TensorStore have no error class of their own.
                failures.append(f"{self.folder / str(step)} can't be read ({_root_cause(error)})")
                if not is_damage(error):  # Falling back would throw good training away.
                    raise InputError(failures[-1]) from error
                continue
            for failure in failures:
                logger.warning("%s; using step %d instead", failure, step)
            return result
        raise InputError(failures[0] if failures else f"{self.folder.parent}: has no checkpoint yet")

    def clear_after(self, step: int) -> None:
        """Frees the names of later steps: sets unreadable checkpoints aside, and deletes unfinished ones."""
        for later in self.steps():
            if later > step:
                self._withdraw(later, "damaged")
        self._delete_leftovers()

    def _entries(self) -> list[Path]:
        return list(self.folder.iterdir()) if self.folder.exists() else []

    def _is_committed(self, path: Path) -> bool:
        return path.name.isdecimal() and (not is_bucket(path) or (path / _COMMIT_MARK).exists())

    def _withdraw(self, step: int, reason: str) -> None:
        """In one move, so that a kill never leaves half a checkpoint under a step's name."""
        path, aside = self.folder / str(step), self.folder / f"{step}.{reason}-{uuid.uuid4().hex[:6]}"
        if is_bucket(path):
            (path / _COMMIT_MARK).unlink()
        if not is_bucket(path) or reason != "deleted":
            path.rename(aside)

    def _delete_leftovers(self) -> None:
        for path in self._entries():
            if _LEFTOVER.fullmatch(path.name) or (path.name.isdecimal() and not self._is_committed(path)):
                epath.Path(path).rmtree(missing_ok=True)

    @contextlib.contextmanager
    def _explaining_failure(self, step: int) -> Iterator[None]:
        try:
            with _libraries_silenced():
                yield
        except Exception as error:
            if hosts.is_first():
                with contextlib.suppress(OSError):
                    self._delete_leftovers()
            raise InputError(
                f"{self.folder}: can't save step {step:,} ({_root_cause(error)}); "
                "earlier checkpoints are intact, and the same command resumes from them"
            ) from error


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


def _root_cause(error: BaseException) -> str:
    if error.__cause__ is not None:
        return _root_cause(error.__cause__)
    text = str(error) or type(error).__name__
    if code := re.search(r"os_error_code='(\d+)'", text):  # As TensorStore writes it.
        return os.strerror(int(code[1]))
    return text.splitlines()[0].split(" [source locations")[0][:200]


@contextlib.contextmanager
def _libraries_silenced() -> Iterator[None]:
    """They print a traceback for every array that fails, beside the one error that they raise."""
    loggers, report = [logging.getLogger(name) for name in ("absl", "asyncio")], sys.unraisablehook

    def drop(record: logging.LogRecord) -> bool:
        return record.exc_info is None

    def unless_abandoned(failure: Any) -> None:
        ended_early = isinstance(failure.exc_value.__cause__, GeneratorExit)
        if not ended_early and str(failure.exc_value) != "Event loop is closed":
            report(failure)

    sys.unraisablehook = unless_abandoned
    for each in loggers:
        each.addFilter(drop)
    yield  # After an error the filters stay, because the other arrays' reads and writes are still ending.
    sys.unraisablehook = report
    for each in loggers:
        each.removeFilter(drop)


@jax.jit
def _checksum(tree: PyTree) -> Array:
    """A sum of integers, and so the same however the arrays are split."""

    def of_leaf(leaf: Array) -> Array:
        bits = jax.lax.bitcast_convert_type(leaf.astype(jnp.float32), jnp.uint32)
        return ((bits ^ (bits >> 15)) * jnp.uint32(0x85EBCA6B)).sum(dtype=jnp.uint32)

    return sum(map(of_leaf, jax.tree.leaves(tree)), jnp.uint32(0))
