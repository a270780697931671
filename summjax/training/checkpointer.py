"""Saving and restoring the whole training state, with Orbax.

Its CheckpointManager deletes in place, so a kill could leave half a checkpoint under a step's name.
"""

import contextlib
import dataclasses
import logging
import re
import sys
import uuid
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import jax
import orbax.checkpoint as ocp
from etils import epath
from jax.sharding import Mesh
from jaxtyping import PyTree

from summjax.base.errors import InputError
from summjax.data.buckets import is_bucket
from summjax.devices import hosts
from summjax.devices.internals import COMMIT_MARK, UNFINISHED
from summjax.runs.checkpoints import Checkpoints, Progress, checksum, is_damage, root_cause
from summjax.runs.run import Run
from summjax.training.step import TrainState, initial_state

_LEFTOVER = re.compile(rf"\d+(?:\.deleted-|{re.escape(UNFINISHED)}).*")
_checksum = jax.jit(checksum)


class Checkpointer(Checkpoints):
    def __init__(self, run_folder: Path) -> None:
        super().__init__(run_folder)
        self._orbax: ocp.AsyncCheckpointer | None = None
        self._saving: tuple[int, set[int | None]] | None = None

    def save(self, state: TrainState, progress: Progress, keep: int) -> None:
        """Returns once the arrays are copied. The best and the latest `keep` outlive the commit."""
        self.close()
        latest = [*self.steps(), progress.step][-keep:] if hosts.is_primary() else []
        progress.checksums = _checksums(state)
        arrays = {name: ocp.args.StandardSave(tree) for name, tree in state._asdict().items()}
        contents = ocp.args.Composite(progress=ocp.args.JsonSave(dataclasses.asdict(progress)), **arrays)
        self._orbax = self._orbax or ocp.AsyncCheckpointer(
            ocp.CompositeCheckpointHandler(), timeout_secs=hosts.timeout()
        )
        with self._explaining_failure(progress.step):
            self.folder.mkdir(exist_ok=True)
            self._orbax.save(epath.Path(self.folder / str(progress.step)), args=contents)
        self._saving = progress.step, {*latest, progress.best_step, *progress.former_best_steps}

    def close(self) -> None:
        """Waits for the save in progress, and only then deletes what it replaces."""
        if self._saving is None or self._orbax is None:
            return
        (step, kept), self._saving = self._saving, None
        with self._explaining_failure(step):
            self._orbax.wait_until_finished()
        if hosts.is_primary():
            for old in set(self.steps()) - kept:
                self._withdraw(old, "deleted")
            self._delete_leftovers()

    def resume(self, run: Run, steps: list[int], mesh: Mesh) -> tuple[TrainState, Progress]:
        """From the latest of `steps` that every host can read."""

        def read(step: int) -> tuple[TrainState, Progress]:
            failure = None
            try:
                progress = self.progress(step)
                layout = initial_state(run.saved_model(progress), run.config.optimizer, 0, mesh).eval_shape()
                state = TrainState(*(self._restore(step, *part) for part in layout._asdict().items()))
            except Exception as error:
                if not is_damage(error):
                    raise
                failure = error
            if any(hosts.all_gather(failure is not None, "reading the checkpoint")):
                raise failure or ValueError("another host's part is damaged")
            progress.verify(_checksums(state))
            return state, progress

        return self.first_readable(steps[::-1], read)

    def _restore(self, step: int, part: str, layout: PyTree) -> PyTree:
        """It waits for no other host."""
        handler, folder = ocp.StandardCheckpointHandler(), epath.Path(self.folder / str(step) / part)
        with _libraries_silenced():
            return jax.block_until_ready(handler.restore(folder, args=ocp.args.StandardRestore(layout)))

    def clear_after(self, step: int) -> None:
        """Frees the names of later steps: sets unreadable checkpoints aside, and deletes unfinished ones."""
        for later in self.steps():
            if later > step:
                self._withdraw(later, "damaged")
        self._delete_leftovers()

    def _withdraw(self, step: int, reason: str) -> None:
        """In one move, so that a kill never leaves half a checkpoint under a step's name."""
        path, aside = self.folder / str(step), self.folder / f"{step}.{reason}-{uuid.uuid4().hex[:6]}"
        if is_bucket(path):
            (path / COMMIT_MARK).unlink()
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
            if hosts.is_primary():
                with contextlib.suppress(OSError):
                    self._delete_leftovers()
            raise InputError(
                f"{self.folder}: can't save step {step:,} ({root_cause(error)}); "
                "earlier checkpoints are intact, and the same command resumes from them"
            ) from error


def _checksums(state: TrainState) -> dict[str, int]:
    return {name: int(_checksum(jax.tree.leaves(tree))) for name, tree in state._asdict().items()}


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
