"""Answering input that stays open, although the work reads ahead to fill its batches."""

import queue
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from typing import Any

_READ_AHEAD = 4096  # Texts.
_NAP_SECONDS = 0.02
_PAUSE_SECONDS = 0.1
_WAITING_SECONDS = 1.0  # In all, so that a steady trickle gets its answers too.


def in_bursts(
    texts: Iterable[str], work: Callable[[Iterator[str]], Iterable[str]], before_waiting: Callable[[], None]
) -> Iterator[str]:
    """`work(texts)`, which is finished and begun again whenever the texts pause. Quick input is one burst."""
    arrived: queue.SimpleQueue[Any] = queue.SimpleQueue()
    ended = False

    def read() -> None:
        try:
            for text in texts:
                arrived.put(text)
                while arrived.qsize() > _READ_AHEAD:  # A bounded queue would switch threads for each text.
                    time.sleep(_NAP_SECONDS)
            arrived.put(None)
        except Exception as error:
            arrived.put(error)

    def burst() -> Iterator[str]:
        nonlocal ended
        before_waiting()
        text, patience = arrived.get(), _WAITING_SECONDS
        while isinstance(text, str):
            yield text
            if arrived.empty():
                before_waiting()
            start = time.monotonic()
            try:
                text = arrived.get(timeout=max(min(_PAUSE_SECONDS, patience), 0))
            except queue.Empty:
                return
            patience -= time.monotonic() - start
        ended = True
        if text is not None:
            raise text

    threading.Thread(target=read, daemon=True).start()
    while not ended:
        yield from work(burst())
