"""Small messages between hosts, through JAX's coordinator: they need no device, and every wait is bounded."""

import contextlib
import itertools
import json
import logging
import sys
import threading
from collections.abc import Callable, Iterator
from typing import Any, TypeVar

from summjax.base.errors import InputError
from summjax.devices.internals import distributed_state

logger = logging.getLogger(__name__)

T = TypeVar("T")

DEFAULT_TIMEOUT = 600
_SECONDS_WORTH_REPORTING = 30
_DAY = 24 * 3600

_rounds = itertools.count()
_timeout = DEFAULT_TIMEOUT


def coordinator() -> Any:
    return distributed_state().client


def is_coordinator() -> bool:
    return distributed_state().service is not None


def count() -> int:
    return state.num_processes if (state := distributed_state()) else 1


def index() -> int:
    """The same as `jax.process_index()`, which on a pod need not be the number that the host joined with."""
    return sys.modules["jax"].process_index() if count() > 1 else 0


def is_primary() -> bool:
    """True on the one host that writes."""
    return index() == 0


def timeout() -> int:
    """The seconds that a host waits for the others."""
    return _timeout


def set_timeout(seconds: int) -> None:
    global _timeout
    _timeout = seconds


def all_gather(value: Any, purpose: str, *, to_all: bool = True, lengthy: bool = False) -> list[Any]:
    """Every host's `value`, in host order, as JSON carries it. All hosts must make the same calls.

    Without `to_all`, only the primary host gets the list. `lengthy` work may keep the others for a day.
    """
    if count() == 1:
        return [value]
    client, number = coordinator(), next(_rounds)
    client.key_value_set(f"summjax/round/{number}/{index():06}", json.dumps(value))
    _barrier(f"summjax/barrier/{number}", purpose, max(_timeout, _DAY * lengthy))
    if number and is_primary():  # Everyone has read the round before.
        client.key_value_delete(f"summjax/round/{number - 1}/")
    if not (to_all or is_primary()):
        return []
    return [json.loads(text) for _, text in sorted(client.key_value_dir_get(f"summjax/round/{number}/"))]


def on_primary(action: Callable[[], T], purpose: str, *, lengthy: bool = False) -> T:
    """Does `action` on the primary host alone, while the others wait for its result."""
    return all_gather(action() if is_primary() else None, purpose, lengthy=lengthy)[0]


def require_same(values: dict[str, Any]) -> None:
    first, *others = all_gather(values, f"comparing their {' and '.join(values)}")
    for host, other in enumerate(others, start=1):
        for name in values:
            if other[name] != first[name]:
                raise InputError(f"hosts 0 and {host} differ in their {name}, which must be the same")


@contextlib.contextmanager
def after(seconds: float, action: Callable[..., object], *arguments: Any) -> Iterator[None]:
    """Does `action` if the block takes longer."""
    timer = threading.Timer(seconds, action, arguments)
    timer.daemon = True
    timer.start()
    try:
        yield
    finally:
        timer.cancel()


def _barrier(name: str, purpose: str, seconds: int) -> None:
    try:
        with after(
            _SECONDS_WORTH_REPORTING, logger.warning, "Host %d waits for the others: %s", index(), purpose
        ):
            coordinator().wait_at_barrier(name, 1000 * seconds)
    except RuntimeError as error:
        if "DEADLINE_EXCEEDED" not in str(error):
            raise
        raise InputError(
            f"another host kept this one waiting for {seconds} s ({purpose}); "
            "if it is only slow, raise --host-timeout"
        ) from error
