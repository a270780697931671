"""Warnings such as "3 of 10 sources were cut", which one job gives once, however many streams it takes."""

import contextlib
import contextvars
import logging
from collections.abc import Iterator

logger = logging.getLogger(__name__)

_sums: contextvars.ContextVar[dict[str, tuple[int, int]]] = contextvars.ContextVar("sums")


def warn_count(count: int, total: int, what: str) -> None:
    """Call it also with a count of 0, so that the total is right."""
    if (sums := _sums.get(None)) is not None:
        earlier_count, earlier_total = sums.get(what, (0, 0))
        sums[what] = earlier_count + count, earlier_total + total
    elif count:
        logger.warning(f"{count:,} of {total:,} {what}")


@contextlib.contextmanager
def summed_warnings() -> Iterator[None]:
    sums: dict[str, tuple[int, int]] = {}
    token = _sums.set(sums)
    try:
        yield
    finally:
        _sums.reset(token)
        for what, (count, total) in sums.items():
            warn_count(count, total, what)
