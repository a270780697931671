"""Starting a job of several processes, and ending all of them when one fails."""

import contextlib
import importlib.util
import json
import logging
import os
import signal
import socket
import sys
import threading
import time
import traceback
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NoReturn

from summjax.base.errors import InputError, explain
from summjax.devices.hosts import messages
from summjax.devices.internals import tpu_pod_kind
from summjax.devices.process import prepare_jax

logger = logging.getLogger(__name__)

_FAILURE = "summjax/failure"
_LONGEST_SILENCE = 30  # Seconds without a heartbeat, after which JAX ends every process.
_SECONDS_TO_JOIN_QUIETLY = 15
_FAREWELL_SECONDS = 5
_LOST_CONNECTION = ("gloo", "nccl", "coordinationservice", "coordination service")


@contextlib.contextmanager
def join_hosts(
    coordinator: str | None = None,
    processes: int | None = None,
    process_id: int | None = None,
    *,
    timeout: int = messages.DEFAULT_TIMEOUT,
) -> Iterator[None]:
    """Makes this process one host of a job. Enter it before any use of JAX.

    A pod and Slurm need no arguments; elsewhere, without any, the process stays alone. An error or signal
    that leaves the block on one host ends the process on all of them.
    """
    if timeout < 1:
        raise InputError(f"--host-timeout must be at least 1, not {timeout}")
    arguments = _arguments(coordinator, processes, process_id)
    messages.set_timeout(timeout)
    if arguments is None:
        yield
        return
    _connect(arguments, timeout)
    if not messages.is_primary():
        logging.getLogger("summjax").setLevel(logging.WARNING)
    follower = threading.Thread(target=_follow_failure, args=(messages.coordinator(),), daemon=True)
    follower.start()
    previous = signal.signal(signal.SIGTERM, _raise_termination)
    try:
        yield
        messages.all_gather(None, "finishing")
    except BaseException as error:
        _fail_everywhere(error)
    signal.signal(signal.SIGTERM, previous)
    if messages.is_primary():
        messages.coordinator().key_value_set(_FAILURE, "null")
    follower.join()  # A thread that returns from JAX while Python exits aborts the process.
    sys.modules["jax"].distributed.shutdown()


def _arguments(
    coordinator: str | None, processes: int | None, process_id: int | None
) -> dict[str, Any] | None:
    """For `jax.distributed.initialize`, or None for a process on its own."""
    if processes == 1 and not process_id:
        return None
    if (coordinator, processes, process_id) == (None, None, None):
        # Without `srun`, a batch script has the job's task count, but is one process.
        in_slurm_step = int(os.environ.get("SLURM_STEP_NUM_TASKS", os.environ.get("SLURM_NTASKS", 1))) > 1
        if in_slurm_step and "SLURM_STEP_NODELIST" in os.environ:
            return {"cluster_detection_method": "slurm"}
        return {"cluster_detection_method": kind} if _may_use_tpus() and (kind := tpu_pod_kind()) else None
    if coordinator is None or processes is None or process_id is None:
        raise InputError("--coordinator, --processes and --process-id go together")
    host, _, port = coordinator.rpartition(":")
    if not (host and port.isdecimal() and 0 < int(port) < 2**16):
        raise InputError(f"--coordinator must be HOST:PORT, not {coordinator!r}")
    if not 0 <= process_id < processes:
        raise InputError(
            f"--process-id must be at least 0 and below --processes {processes}, not {process_id}"
        )
    if process_id == 0:
        _check_port(int(port))
    on_loopback = host in ("localhost", "[::1]") or host.startswith("127.")
    return {
        "coordinator_address": coordinator,
        "num_processes": processes,
        "process_id": process_id,
        "cluster_detection_method": "deactivate",
        "coordinator_bind_address": coordinator if on_loopback else None,  # By default, every interface.
    }


def _check_port(port: int) -> None:
    """JAX crashes if it can't listen."""
    with socket.socket() as probe:
        probe.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        try:
            probe.bind(("", port))
        except OSError as error:
            raise InputError(f"--coordinator: can't listen on port {port}: {error.strerror}") from None


def _may_use_tpus() -> bool:
    return bool(importlib.util.find_spec("libtpu")) and "tpu" in (os.environ.get("JAX_PLATFORMS") or "tpu")


def _connect(arguments: dict[str, Any], timeout: int) -> None:
    import jax

    prepare_jax()
    jax.config.update("jax_enable_preemption_service", False)  # It would swallow SIGTERM.
    # GPUs that share the tuning of kernels wait for ever for a host that found the program in its cache.
    os.environ["XLA_FLAGS"] = f"--xla_gpu_shard_autotuning=false {os.environ.get('XLA_FLAGS', '')}"
    advice = "start the same command on all of them, or add --processes 1 to run alone"
    with (
        messages.after(_SECONDS_TO_JOIN_QUIETLY, logger.warning, f"Waiting for the other hosts; {advice}"),
        # JAX's own limit aborts with a stack dump.
        messages.after(timeout, _exit, f"error: not every host joined within {timeout} s; {advice}", 1),
    ):
        jax.distributed.initialize(
            **arguments,
            initialization_timeout=2 * timeout + _LONGEST_SILENCE,
            heartbeat_timeout_seconds=min(timeout, _LONGEST_SILENCE),
        )
        jax.devices()


@contextlib.contextmanager
def quiet_collectives() -> Iterator[None]:
    """Between CPU hosts, Gloo announces every connection on standard output, where our results go."""
    if messages.count() == 1 or sys.modules["jax"].default_backend() != "cpu":
        yield
        return
    sys.stdout.flush()
    with os.fdopen(os.dup(1)) as original, Path(os.devnull).open("w") as nowhere:
        os.dup2(nowhere.fileno(), 1)
        try:
            yield
        finally:
            os.dup2(original.fileno(), 1)


class _Terminated(BaseException):
    pass


def _raise_termination(*_: Any) -> None:
    raise _Terminated


def _fail_everywhere(error: BaseException) -> NoReturn:
    status, cause = 1, explain(error)
    if isinstance(error, _Terminated | KeyboardInterrupt):
        status = 128 + (signal.SIGTERM if isinstance(error, _Terminated) else signal.SIGINT)
    elif isinstance(error, SystemExit) and isinstance(error.code, int):
        status, cause = error.code, f"exit status {error.code}"
    elif cause is None and any(word in str(error).lower() for word in _LOST_CONNECTION):
        cause = f"lost the connection to another host ({str(error).splitlines()[0][:200]})"
    elif cause is None:
        traceback.print_exception(error)
        cause = repr(error)
    message = cause and f"error: host {messages.index()}: {cause}"
    with contextlib.suppress(RuntimeError):  # Another host failed first, or the coordinator has gone.
        messages.coordinator().key_value_set(_FAILURE, json.dumps([message, status]))
    time.sleep(2 * _FAREWELL_SECONDS)  # `_follow_failure` ends this process like the others.
    _exit(message, status)


def _follow_failure(client: Any) -> None:
    """In a thread of its own, because the main one may be stuck in a collective that will never end."""
    while True:
        try:
            failure = json.loads(client.blocking_key_value_get(_FAILURE, 3_600_000))
        except RuntimeError as error:
            if "DEADLINE_EXCEEDED" in str(error):
                continue
            return
        if failure is None:
            return
        message, status = failure
        _say(message)
        with contextlib.suppress(RuntimeError):
            client.wait_at_barrier("summjax/farewell", 1000 * _FAREWELL_SECONDS)
        if messages.is_coordinator():
            time.sleep(1)  # A process that outlives the coordinator aborts.
        _exit(None, status)


def _say(message: str | None) -> None:
    sys.stdout.flush()
    if message:
        print(message, file=sys.stderr, flush=True)


def _exit(message: str | None, status: int) -> NoReturn:
    """At once: an orderly exit would wait for hosts that will never come."""
    _say(message)
    os._exit(status)
