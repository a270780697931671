"""Saving and restoring with Orbax. A folder named by its step is complete: Orbax renames it last."""

import dataclasses
import logging
import shutil
import uuid
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import jax
import orbax.checkpoint as ocp
import pydantic
from jaxtyping import PyTree

from summjax.errors import InputError
from summjax.training.step import TrainState

logger = logging.getLogger(__name__)

T = TypeVar("T")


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
    former_best_steps: list[int] = dataclasses.field(default_factory=list)
    """The best by criteria that no longer hold. Nothing shows them to be worse, so they are kept."""


class Checkpoints:
    def __init__(self, run_folder: Path) -> None:
        self.folder = run_folder.absolute() / "checkpoints"
        self._checkpointer = ocp.AsyncCheckpointer(ocp.CompositeCheckpointHandler())
        self._kept_after_commit: set[int | None] | None = None

    def steps(self) -> list[int]:
        return sorted(int(path.name) for path in self.folder.glob("*") if path.name.isdecimal())

    def save(self, state: TrainState, progress: Progress, keep: int) -> None:
        """Returns once the arrays are copied. The best and the latest `keep` outlive the commit."""
        self.finish()
        self.folder.mkdir(exist_ok=True)
        self._kept_after_commit = {
            *[*self.steps(), progress.step][-keep:],
            progress.best_step,
            *progress.former_best_steps,
        }
        arrays = {name: ocp.args.StandardSave(tree) for name, tree in state._asdict().items()}
        notes = ocp.args.JsonSave(dataclasses.asdict(progress))
        self._checkpointer.save(
            self.folder / str(progress.step), args=ocp.args.Composite(progress=notes, **arrays)
        )

    def finish(self) -> None:
        """Waits for the save in progress, and only then deletes what it replaces."""
        kept, self._kept_after_commit = self._kept_after_commit, None
        self._checkpointer.wait_until_finished()
        for step in set(self.steps()) - kept if kept else ():
            shutil.rmtree(self._set_aside(step, "deleted"))

    def progress(self, step: int) -> Progress:
        notes = self.folder / str(step) / "progress" / "metadata"
        return pydantic.TypeAdapter(Progress).validate_json(notes.read_bytes())

    def restore(self, step: int, **layouts: PyTree) -> Any:
        """The named parts of a `TrainState`, placed as `layouts` say, whatever devices saved them."""
        wanted = {name: ocp.args.StandardRestore(layout) for name, layout in layouts.items()}
        restored = self._checkpointer.restore(self.folder / str(step), args=ocp.args.Composite(**wanted))
        return jax.block_until_ready({name: restored[name] for name in layouts})

    def first_readable(self, steps: list[int], read: Callable[[int], T]) -> T:
        """`read` of the first of `steps` that is not damaged."""
        failures = []
        for step in steps:
            try:
                result = read(step)
            except Exception as error:  # Orbax and TensorStore have no error class of their own.
                failures.append(
                    f"{self.folder / str(step)} can't be read ({str(error).splitlines()[0][:200]})"
                )
                continue
            for failure in failures:
                logger.warning("%s; using step %d instead", failure, step)
            return result
        raise InputError(failures[0] if failures else f"{self.folder.parent}: has no checkpoint yet")

    def set_aside_after(self, step: int) -> None:
        """Frees the names of later, unreadable checkpoints without deleting them."""
        for later in self.steps():
            if later > step:
                self._set_aside(later, "damaged")

    def _set_aside(self, step: int, reason: str) -> Path:
        return (self.folder / str(step)).rename(self.folder / f"{step}.{reason}-{uuid.uuid4().hex[:6]}")
