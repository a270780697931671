"""Runs on each worker of a pod, under its system's Python, and imports none of its neighbours.

gcloud repeats a command whose connection drops, so every action here is safe to repeat.
"""

from __future__ import annotations

import contextlib
import fcntl
import getpass
import json
import os
import signal
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path

ARCHIVE = "summjax.tar.gz"
REPORT_MARK = "summjax-report "

_HOME = Path.home() / ".summjax"
_VENV = _HOME / "venv"
_JOB = _HOME / "job"  # A link to the latest job's folder.
_LOG_TAIL = 1 << 16


def is_running() -> bool:
    """A job holds a lock, which unlike a process id cannot outlive it or a reboot."""
    if not _JOB.exists() or (_JOB / "status").exists():
        return False
    with (_JOB / "lock").open("w") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            return True
    return False


def refuse_if_running() -> None:
    if is_running():
        sys.exit("error: a job is running on this pod; stop it first")


def install(extras: str, git_url: str = "") -> None:
    refuse_if_running()
    # Otherwise systemd removes the job's shared memory whenever the last ssh session closes.
    subprocess.call(["sudo", "-n", "loginctl", "enable-linger", getpass.getuser()])
    if not (_VENV / "bin/pip").exists():  # The images' Python is too old; uv fetches a newer one.
        uv = _HOME / "uv"
        subprocess.check_call(["pip3", "install", "--quiet", "--upgrade", "--target", uv, "uv"])
        subprocess.check_call([uv / "bin/uv", "venv", "--clear", "--seed", "--python", ">=3.11,<3.14", _VENV])
    source = git_url or (Path.home() / ARCHIVE).as_uri()
    # pip might keep other code of the same version number.
    subprocess.check_call([_VENV / "bin/pip", "uninstall", "--quiet", "--quiet", "--yes", "summjax"])
    subprocess.check_call([_VENV / "bin/pip", "install", "--quiet", f"summjax[{extras}] @ {source}"])


def start(token: str, *command: str) -> None:
    folder = _HOME / "jobs" / token
    if folder.exists():
        return
    refuse_if_running()
    if not (_VENV / "bin/summjax").exists():
        sys.exit("error: summjax is not installed on this pod; run setup first")
    folder.mkdir(parents=True)
    (folder / "command").write_text(json.dumps(command))
    with (
        (folder / "lock").open("w") as lock,
        (folder / "output").open("w") as output,
        (folder / "log").open("w") as log,
    ):
        fcntl.flock(lock, fcntl.LOCK_EX)
        _JOB.unlink(missing_ok=True)
        _JOB.symlink_to(folder)
        # The keeper shares nothing with the ssh session, so it survives it.
        keeper = subprocess.Popen(
            [sys.executable, "-I", __file__, "keep", folder, *command],
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=log,
            pass_fds=[lock.fileno()],
            start_new_session=True,
        )
    while not (folder / "pid").exists() and keeper.poll() is None:
        time.sleep(0.01)


def keep(folder: Path, command: list[str]) -> None:
    """Runs the job and records how it ended."""

    def record(name: str, number: int) -> None:
        (folder / "partial").write_text(str(number))
        (folder / "partial").replace(folder / name)

    signal.signal(signal.SIGTERM, lambda *_: None)  # A shutdown signals the job too, which then saves.
    path = f"{_VENV / 'bin'}{os.pathsep}{os.environ['PATH']}"
    job = subprocess.Popen(command, env={**os.environ, "PATH": path, "PYTHONUNBUFFERED": "1"})
    record("pid", job.pid)
    status = job.wait()
    record("status", status if status >= 0 else 128 - status)


def stop(grace: str) -> None:
    if not is_running():
        return
    pid = int((_JOB / "pid").read_text())
    deadline = time.monotonic() + float(grace)
    with contextlib.suppress(ProcessLookupError):
        if not (_JOB / "stopped").exists():  # A second signal would cut the save short.
            (_JOB / "stopped").touch()
            os.kill(pid, signal.SIGTERM)
        while is_running():
            if time.monotonic() > deadline:
                os.kill(pid, signal.SIGKILL)
            time.sleep(0.05)


def report() -> None:
    facts: dict[str, object] = {}
    if _JOB.exists():
        running = is_running()  # Asked first: a job that ends meanwhile must not look lost.
        status = None if running or not (_JOB / "status").exists() else int((_JOB / "status").read_text())
        with (_JOB / "log").open("rb") as log:
            log.seek(max(0, log.seek(0, os.SEEK_END) - _LOG_TAIL))
            facts = {
                "token": _JOB.resolve().name,
                "command": json.loads((_JOB / "command").read_text()),
                "running": running,
                "status": status,
                "stopped": (_JOB / "stopped").exists(),
                "output": "" if running else (_JOB / "output").read_text("utf-8", "replace"),
                "log_start": log.tell(),
                "log": log.read().decode("latin-1"),  # One character for each byte, so that offsets hold.
            }
    print("\n" + REPORT_MARK + json.dumps(facts))


def main(action: str, *arguments: str) -> None:
    if action == "keep":
        keep(Path(arguments[0]), list(arguments[1:]))
        return
    _HOME.mkdir(exist_ok=True)
    with (_HOME / "turn").open("w") as turn:
        fcntl.flock(turn, fcntl.LOCK_EX)  # A repeated action waits for the one that lost its connection.
        try:
            _ACTIONS[action](*arguments)
        except subprocess.CalledProcessError as error:
            sys.exit(f"error: {Path(error.cmd[0]).name} ended with status {error.returncode}")


_ACTIONS: dict[str, Callable[..., None]] = {
    action.__name__: action for action in (install, start, stop, report)
}

if __name__ == "__main__":
    main(*sys.argv[1:])
