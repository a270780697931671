"""When to stop: the budget of steps and time, signals, and the view of both that all hosts share."""

import dataclasses
import math
import signal
import threading
import time
from typing import Any, Self

from summjax.devices import hosts

_SECONDS_BETWEEN_SYNCS = 0.5


class Interrupts:
    """Ctrl-C and SIGTERM, put off until the run is saved.

    After `defer`, a signal to any host waits for the end of the block, and then reaches all of them.
    A second Ctrl-C takes effect at once. A second SIGTERM doesn't: schedulers often send several.
    """

    def __init__(self) -> None:
        self.received = 0
        self._previous: dict[int, Any] = {}

    def __enter__(self) -> Self:
        return self

    def defer(self) -> None:
        if threading.current_thread() is threading.main_thread():  # Only that one may handle signals.
            for number in (signal.SIGINT, signal.SIGTERM):
                self._previous[number] = signal.signal(number, self._note)

    def _note(self, number: int, _: Any) -> None:
        self.received = self.received or int(number)
        if number == signal.SIGINT:
            signal.signal(number, self._previous[number])

    def __exit__(self, kind: type[BaseException] | None, *_: Any) -> None:
        try:
            anywhere = 0 if kind else max(hosts.all_gather(self.received, "ending the training"))
        finally:
            for number, handler in self._previous.items():
                signal.signal(number, handler)
        if not kind and (anywhere or self.received):
            signal.raise_signal(anywhere or self.received)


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
