"""Ctrl-C and SIGTERM, put off until the run is saved."""

import signal
import threading
from typing import Any, Self

from summjax.devices import hosts


class Interrupts:
    """After `defer`, a signal to any host waits for the end of the block, and then reaches all of them.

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
