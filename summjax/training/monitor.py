"""Progress for the person watching: a bar on a terminal, and elsewhere a line now and then."""

import datetime
import logging
import time

import rich.progress
from rich.console import Console

from summjax.devices import hosts

logger = logging.getLogger(__name__)

_SECONDS_BETWEEN_LOG_LINES = 20


class Monitor(rich.progress.Progress):
    def __init__(self) -> None:
        console = Console(stderr=True)
        columns = (rich.progress.BarColumn(), rich.progress.TextColumn("{task.description}"))
        hidden = not (console.is_terminal and hosts.is_primary())
        super().__init__(*columns, console=console, disable=hidden, transient=True, refresh_per_second=2)
        self._task, self._last_line = self.add_task("compiling", total=1), time.monotonic()

    def show(
        self, step: int, loss: float, examples_per_second: float, seconds: float, seconds_left: float
    ) -> None:
        left = datetime.timedelta(seconds=round(seconds_left))
        status = f"step {step:,}  loss {loss:.3f}  {examples_per_second:,.0f} examples/s  {left} left"
        self.update(self._task, completed=seconds / (seconds + seconds_left), description=status)
        if self.disable and time.monotonic() - self._last_line > _SECONDS_BETWEEN_LOG_LINES:
            self._last_line = time.monotonic()
            logger.info("%s", status)
