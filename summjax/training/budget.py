"""How long to train, and the view of clock and signals that all hosts share."""

import dataclasses
import math
import time

from summjax.devices import hosts
from summjax.training.interrupts import Interrupts

_SECONDS_BETWEEN_SYNCS = 0.5


@dataclasses.dataclass(frozen=True)
class Budget:
    steps: int
    started: float
    seconds: float | None

    def elapsed(self) -> float:
        return time.monotonic() - self.started

    def seconds_left(self, step: int, seconds_per_step: float) -> float:
        by_clock = max(self.seconds - self.elapsed(), 0) if self.seconds else math.inf
        return min((self.steps - step) * seconds_per_step, by_clock)


class StopSync:
    """Hosts that stopped by their own clocks would stop at different steps, and wait for each other for ever.

    So every few steps they all-gather clocks and signals, and work out the next such step from those.
    """

    def __init__(self, budget: Budget, interrupts: Interrupts) -> None:
        self._budget, self._interrupts = budget, interrupts
        self._elapsed, self._interval, self._due = 0.0, 1, 0
        self.interrupted = False

    @property
    def time_fraction(self) -> float:
        return self._elapsed / self._budget.seconds if self._budget.seconds else 0.0

    def update(self, step: int) -> None:
        if step < self._due:
            return
        gathered = hosts.all_gather([self._budget.elapsed(), self._interrupts.received], "training")
        elapsed, received = map(max, zip(*gathered, strict=True))
        if hosts.count() > 1:
            fitting = self._interval * _SECONDS_BETWEEN_SYNCS / max(elapsed - self._elapsed, 1e-6)
            self._interval = max(1, min(int(fitting), 2 * self._interval))
        self._elapsed, self.interrupted, self._due = elapsed, bool(received), step + self._interval
