"""One trainer for a run, and the same folder for all of its hosts."""

import contextlib
import itertools
import logging
import threading
import time
import uuid
from collections.abc import Callable, Iterator
from pathlib import Path

import filelock

from summjax.base.errors import InputError
from summjax.data.files import is_bucket
from summjax.devices import hosts

logger = logging.getLogger(__name__)

_LOCK, _PROBE = ".lock", ".shared"
_RENEWAL_SECONDS = 10.0
_RENEWALS_A_LEASE = 5
_SECONDS_TO_SEE_A_FILE = 90  # NFS remembers for a minute that a folder was missing.

Check = Callable[[], None]


@contextlib.contextmanager
def exclusive(folder: Path) -> Iterator[Check]:
    """Creates the folder and keeps other trainers out. Yields a check that the lock is still ours."""
    with contextlib.ExitStack() as held:
        check: Check = _always_held
        if str(folder).startswith("s3:"):
            raise InputError(f"{folder}: checkpoints can't be kept in S3; name a folder or a gs:// URL")
        if hosts.is_primary():
            check = held.enter_context(_lease(folder) if is_bucket(folder) else _file_lock(folder))
        if hosts.count() > 1:
            _check_shared(folder)
        yield check


def _always_held() -> None:
    pass


def _taken(folder: Path) -> InputError:
    return InputError(f"{folder}: another process is training this run")


@contextlib.contextmanager
def _file_lock(folder: Path) -> Iterator[Check]:
    """The system ends it with the process."""
    folder.mkdir(parents=True, exist_ok=True)
    try:
        lock = filelock.FileLock(folder / _LOCK).acquire(blocking=False)
    except filelock.Timeout:
        raise _taken(folder) from None
    with lock:
        yield _always_held


@contextlib.contextmanager
def _lease(folder: Path) -> Iterator[Check]:
    """Buckets have no locks. The holder keeps rewriting a file; one that stays the same has lapsed."""
    path, name, released = folder / _LOCK, uuid.uuid4().hex, threading.Event()

    def check() -> None:
        if not (_content(path) or name).startswith(name):
            raise _taken(folder)

    def renew() -> None:
        for renewal in itertools.count(1):
            if released.wait(_RENEWAL_SECONDS):
                return
            with contextlib.suppress(Exception):  # The trainer meets the same trouble when it next saves.
                check()
                path.write_text(f"{name} {renewal}")

    if found := _content(path):
        logger.info("Waiting up to a minute to see whether the last trainer of %s is still alive", folder)
        if _changes(path, found, _RENEWALS_A_LEASE * _RENEWAL_SECONDS) and _content(path):
            raise _taken(folder)
    path.write_text(name)
    time.sleep(_RENEWAL_SECONDS / 5)  # Of two trainers that start together, the later writer wins.
    check()
    renewing = threading.Thread(target=renew, daemon=True)
    renewing.start()
    try:
        yield check
    finally:
        released.set()
        renewing.join()
        with contextlib.suppress(Exception):  # It will lapse.
            check()
            path.unlink()


def _check_shared(folder: Path) -> None:
    def leave_mark() -> str:
        (folder / f"{_PROBE}-{(mark := uuid.uuid4().hex)}").write_text(mark)
        return mark

    probe = folder / f"{_PROBE}-{hosts.on_primary(leave_mark, 'opening the run')}"
    seen = hosts.all_gather(
        _changes(probe, None, min(_SECONDS_TO_SEE_A_FILE, hosts.timeout() / 2)), "looking"
    )
    hosts.on_primary(probe.unlink, "opening the run")
    if not all(seen):
        raise InputError(
            f"{folder}: host {seen.index(False)} doesn't see the same folder as host 0; "
            "name a bucket URL or a shared file system"
        )


def _changes(path: Path, content: str | None, seconds: float) -> bool:
    deadline = time.monotonic() + seconds
    while _content(path) == content:
        if time.monotonic() > deadline:
            return False
        time.sleep(min(seconds / 50, 0.5))
    return True


def _content(path: Path) -> str | None:
    try:
        return path.read_text()
    except FileNotFoundError:
        return None
