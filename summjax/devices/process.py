"""Settings of the whole process. Only the compilation cache is turned on unasked."""

import atexit
import ctypes
import functools
import gc
import os
import platform

from summjax.base.cache import cache_folder

_M_TRIM_THRESHOLD, _M_MMAP_MAX, _M_ARENA_MAX = -1, -4, -8  # From glibc's malloc.h.

_OBJECTS_BETWEEN_COLLECTIONS = 10_000  # At Python's 700, importing is spent on walking the same objects.

_is_ours = False


def configure_process() -> None:
    """Sets the allocator, the garbage collector and JAX's dispatch for speed, as the command line does.

    Call it before JAX's first computation. The settings last as long as the process.
    """
    claim_process()
    prepare_jax()


def claim_process() -> None:
    """Leaves `configure_process` to the first call that needs JAX, if there is any."""
    global _is_ours
    _is_ours = True
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    atexit.register(gc.freeze)  # Spares the last collections, as the process ends anyway.


def prepare_jax() -> None:
    """Call before any use of JAX."""
    if _is_ours:
        _configure()
    import jax

    if jax.config.values["jax_compilation_cache_dir"] is None:
        jax.config.update("jax_compilation_cache_dir", str(cache_folder("compiled")))
        jax.config.update("jax_persistent_cache_min_compile_time_secs", 0.1)


@functools.cache
def _configure() -> None:
    # Each full collection would walk the libraries' million objects: a third of the host's time.
    gc.disable()
    import flax.linen  # noqa: F401
    import jax

    gc.freeze()
    gc.enable()

    # A background call frees its scratch memory too late for the next call, which then takes as much again.
    jax.config.update("jax_cpu_enable_async_dispatch", False)
    if glibc := _glibc():
        glibc.mallopt(_M_ARENA_MAX, 1)  # Only the main arena can keep large blocks, and threads choose early.


def keep_freed_memory() -> None:
    """Call once the weights are in place: what loading them frees is better given back.

    XLA allocates its scratch memory anew in every call. By default glibc hands large blocks back to
    the kernel, and faulting them in again takes a quarter of a training step on a CPU.
    """
    import jax

    if _is_ours and jax.default_backend() == "cpu" and (glibc := _glibc()):
        glibc.mallopt(_M_MMAP_MAX, 0)
        glibc.mallopt(_M_TRIM_THRESHOLD, -1)


def release_freed_memory() -> None:
    """Gives back what is free right now, before work that could not reuse it."""
    if glibc := _glibc():
        glibc.malloc_trim(0)


@functools.cache
def _glibc() -> ctypes.CDLL | None:
    tuned_by_user = any(name.startswith("MALLOC_") for name in os.environ)
    return ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" and not tuned_by_user else None
