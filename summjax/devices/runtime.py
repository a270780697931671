"""Process-wide settings that make JAX fast: the compilation cache, the allocator, the number type."""

import collections
import ctypes
import functools
import gc
import os
import platform
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Generic, TypeVar

import jax
import jax.numpy as jnp

from summjax.base.cache import cache_folder
from summjax.base.choices import Precision

T = TypeVar("T")

_M_TRIM_THRESHOLD, _M_MMAP_MAX, _M_ARENA_MAX = -1, -4, -8  # From glibc's malloc.h.


@functools.cache
def prepare_process() -> None:
    """Takes full effect only before JAX's first computation."""
    if jax.config.values["jax_compilation_cache_dir"] is None:
        jax.config.update("jax_compilation_cache_dir", str(cache_folder("compiled")))
        jax.config.update("jax_persistent_cache_min_compile_time_secs", 0.1)
    # A background call frees its scratch memory too late for the next call, which then takes as much again.
    jax.config.update("jax_cpu_enable_async_dispatch", False)
    _tune_allocator(_M_ARENA_MAX, 1)  # Only the main arena can keep large blocks, and threads choose early.
    gc.freeze()  # Each full collection would walk the libraries' million objects: a third of the host's time.


def keep_freed_memory() -> None:
    """Call once the weights are in place: what loading them frees is better given back.

    XLA allocates its scratch memory anew in every call. By default glibc hands large blocks back to
    the kernel, and faulting them in again takes a quarter of a training step on a CPU.
    """
    if jax.default_backend() == "cpu":
        _tune_allocator(_M_MMAP_MAX, 0)
        _tune_allocator(_M_TRIM_THRESHOLD, -1)


def release_freed_memory() -> None:
    """Gives back what is free right now, before work that could not reuse it."""
    if glibc := _glibc():
        glibc.malloc_trim(0)


def _tune_allocator(option: int, value: int) -> None:
    if glibc := _glibc():
        glibc.mallopt(option, value)


@functools.cache
def _glibc() -> ctypes.CDLL | None:
    tuned_by_user = any(name.startswith("MALLOC_") for name in os.environ)
    return ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" and not tuned_by_user else None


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
