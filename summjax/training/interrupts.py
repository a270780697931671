"""Ctrl-C and SIGTERM, put off until the run is saved."""

import contextlib
import signal
import threading
from collections.abc import Iterator
from typing import Any

_SIGNALS = (signal.SIGINT, signal.SIGTERM)


@contextlib.contextmanager
def deferred_interrupts() -> Iterator[list[int]]:
    """Yields a list that a signal lands in. It takes effect after the block; a second one at once."""
    received: list[int] = []
    if threading.current_thread() is not threading.main_thread():  # Only that one may handle signals.
        yield received
        return
    previous = {number: signal.getsignal(number) for number in _SIGNALS}

    def reinstate() -> None:
        for number, handler in previous.items():
            signal.signal(number, handler)

    def defer(number: int, _: Any) -> None:
        received.append(number)
        reinstate()

    for number in _SIGNALS:
        signal.signal(number, defer)
    try:
        yield received
    finally:
        reinstate()
    if received:
        signal.raise_signal(received[0])
