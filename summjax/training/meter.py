"""Keeps account of finished steps: their losses, the speed, and the time that is left."""

import dataclasses
import datetime
import logging
import math
import time

import rich.progress
from rich.console import Console

from summjax.base.errors import InputError
from summjax.data.batches import Batches
from summjax.devices import hosts
from summjax.devices.runtime import InFlight
from summjax.runs.checkpoints import Progress
from summjax.training.metrics_log import MetricsLog
from summjax.training.step import StepReport, add_up, means
from summjax.training.stopping import Budget

logger = logging.getLogger(__name__)

_SECONDS_BETWEEN_LOG_LINES = 20
_LINES_NAMED = 16


class Monitor(rich.progress.Progress):
    """For the person watching: a bar on a terminal, and elsewhere a line now and then."""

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


class Divergence(InputError):
    def __init__(self, cause: str) -> None:
        super().__init__(
            f"{cause}; earlier checkpoints are intact. Resume with a lower optimizer.learning_rate"
        )


class Meter:
    def __init__(
        self,
        progress: Progress,
        log: MetricsLog,
        monitor: Monitor,
        budget: Budget,
        batches: Batches,
        log_every: int,
    ) -> None:
        self._progress, self._records, self._monitor, self._budget = progress, log, monitor, budget
        self._batches, self._log_every = batches, log_every
        self._in_flight = InFlight[tuple[int, StepReport]]()
        self._unlogged: list[StepReport] = []
        self._first = dataclasses.replace(progress)
        self.restart_clock()

    def restart_clock(self) -> None:
        """The time since the last finished step was not spent on training."""
        self._clock = time.monotonic()

    def add(self, report: StepReport) -> None:
        for finished in self._in_flight.add((self._progress.step, report)):
            self._account(*finished)

    def flush(self) -> None:
        """Waits for every step, and logs those that aren't logged yet."""
        for finished in self._in_flight.fetch():
            self._account(*finished)
        if self._unlogged:
            self._log(self._progress.step)

    def _account(self, step: int, report: StepReport) -> None:
        progress = self._progress
        loss = float(report.totals.per_example["loss"] / report.totals.examples)
        if not (math.isfinite(loss) and math.isfinite(report.gradient_norm)):
            lines = ", ".join(
                map(str, sorted(self._batches.examples.lines[self._batches.chosen(step - 1)])[:_LINES_NAMED])
            )
            raise Divergence(
                f"step {step:,} has a loss or gradient that is not finite (training lines {lines})"
            )
        progress.seconds += time.monotonic() - self._clock
        progress.examples += int(report.totals.examples)
        self.restart_clock()
        self._unlogged.append(report)
        if step % self._log_every == 0:
            self._log(step)
        left = self._budget.seconds_left(step, self._seconds() / (step - self._first.step))
        self._monitor.show(step, loss, self._speed(), self._budget.elapsed(), left)

    def _log(self, step: int) -> None:
        last = self._unlogged[-1]
        metrics = means(add_up(report.totals for report in self._unlogged))
        metrics |= {"gradient_norm": float(last.gradient_norm), "learning_rate": float(last.learning_rate)}
        self._records.record(step, "train", metrics | {"examples_per_second": self._speed()})
        self._unlogged.clear()

    def _seconds(self) -> float:
        return self._progress.seconds - self._first.seconds

    def _speed(self) -> float:
        return (self._progress.examples - self._first.examples) / self._seconds()
