"""What suits the devices: the number type, and how many calls to keep queued."""

import collections
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Generic, TypeVar

import jax
import jax.numpy as jnp

from summjax.base.choices import Precision

T = TypeVar("T")


def calls_in_flight() -> int:
    """How many calls to keep queued so that the devices never wait for the host.

    None on a CPU, where the host's work takes the same cores and each queued call holds its scratch memory.
    """
    return 0 if jax.default_backend() == "cpu" else 2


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
