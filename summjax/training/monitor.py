"""Where training metrics go: a progress bar, JSON Lines and TensorBoard events."""

import contextlib
import datetime
import json
import logging
import time
from pathlib import Path
from typing import Self

import rich.progress
from rich.console import Console
from tensorboardX import SummaryWriter

from summjax.data.files import read_lines, whole_file

logger = logging.getLogger(__name__)

_SECONDS_BETWEEN_LOG_LINES = 20


class Monitor(contextlib.ExitStack):
    def __init__(self, folder: Path, first_step: int) -> None:
        super().__init__()
        self._folder, self._first_step = folder, first_step
        self._last_line = time.monotonic()

    def __enter__(self) -> Self:
        path = self._folder / "metrics.jsonl"
        _drop_records_after(path, self._first_step)
        self._records = self.enter_context(path.open("a", buffering=1, encoding="utf-8"))
        events = SummaryWriter(
            str(self._folder / "tensorboard"), purge_step=self._first_step + 1, flush_secs=10
        )
        self._events = self.enter_context(events)
        console = Console(stderr=True)
        columns = (rich.progress.BarColumn(), rich.progress.TextColumn("{task.description}"))
        bar = rich.progress.Progress(
            *columns, console=console, disable=not console.is_terminal, transient=True, refresh_per_second=2
        )
        self._bar = self.enter_context(bar)
        self._task = bar.add_task("compiling", total=1)
        return self

    def record(self, step: int, split: str, metrics: dict[str, float]) -> None:
        self._records.write(json.dumps({"step": step, "split": split, **metrics}) + "\n")
        for name, value in metrics.items():
            self._events.add_scalar(f"{split}/{name}", value, step)

    def show(
        self, step: int, loss: float, examples_per_second: float, seconds: float, seconds_left: float
    ) -> None:
        left = datetime.timedelta(seconds=round(seconds_left))
        status = f"step {step:,}  loss {loss:.3f}  {examples_per_second:,.0f} examples/s  {left} left"
        self._bar.update(self._task, completed=seconds / (seconds + seconds_left), description=status)
        if self._bar.disable and time.monotonic() - self._last_line > _SECONDS_BETWEEN_LOG_LINES:
            self._last_line = time.monotonic()
            logger.info("%s", status)


def _drop_records_after(path: Path, step: int) -> None:
    """A killed run may have logged past its last checkpoint, and those steps are about to be done again."""
    if path.exists():
        with whole_file(path) as file:
            for line in read_lines(path):
                if line.endswith("}") and json.loads(line)["step"] <= step:
                    file.write(line + "\n")
