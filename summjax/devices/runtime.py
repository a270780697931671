"""What suits the devices: the number type, the size of calls, and how many to keep running."""

import collections
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Generic, NamedTuple, TypeVar

import jax
import jax.numpy as jnp

from summjax.base.choices import Precision

T = TypeVar("T")


class Tuning(NamedTuple):
    calls_in_flight: int = 2
    """Queued, so that the devices never wait for the host."""
    search_threads: int = 1
    """Among which a large batch on one device is divided."""
    most_packed_rows: int = 2**31
    """In one call of a classifier."""
    saturating_side: int = 8192
    """That of a square matmul which reaches the peak rate."""


# The host's work takes the same cores, and each queued call holds its scratch memory. A step's small matmuls
# leave gaps that a second search fills. More rows outgrow the caches.
_CPU = Tuning(calls_in_flight=0, search_threads=2, most_packed_rows=4, saturating_side=2048)


def tuning() -> Tuning:
    return _CPU if jax.default_backend() == "cpu" else Tuning()


def calls_in_flight() -> int:
    return tuning().calls_in_flight


def compute_type(precision: Precision) -> jnp.dtype:
    if precision == "auto":
        precision = "bfloat16" if _has_fast_bfloat16() else "float32"
    return jnp.dtype(precision)


def _has_fast_bfloat16() -> bool:
    device = jax.local_devices()[0]
    if device.platform == "cpu":
        features = Path("/proc/cpuinfo")
        return features.exists() and "avx512_bf16" in features.read_text()
    return device.platform == "tpu" or str(getattr(device, "compute_capability", ""))[:2] not in ("6.", "7.")


class InFlight(Generic[T]):
    """The results of device calls, each brought to the host only once the next few are running."""

    def __init__(self) -> None:
        self._queue: collections.deque[T] = collections.deque()

    def add(self, result: T) -> list[T]:
        """The earlier results whose turn has come."""
        self._queue.append(result)
        return self.fetch(leaving=calls_in_flight())

    def fetch(self, leaving: int = 0) -> list[T]:
        return jax.device_get([self._queue.popleft() for _ in range(len(self._queue) - leaving)])


def fetched(results: Iterable[T]) -> Iterator[T]:
    """Each result of a lazy series of device calls, on the host."""
    running = InFlight[T]()
    for result in results:
        yield from running.add(result)
    yield from running.fetch()
