"""A Cloud TPU pod: the gcloud commands that act on it, and what they tell of it."""

from __future__ import annotations

import contextlib
import json
import shlex
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from commands import Command, LaunchError
from tpu_worker import ARCHIVE, REPORT_MARK

SAVE_SECONDS = 300

_HERE = Path(__file__).resolve().parent
_WORKER_SCRIPT = _HERE / "tpu_worker.py"
_PACKAGED = ("pyproject.toml", "README.md", "LICENSE", "summjax", "configs")
_DESCRIPTION = "Created by the summjax launcher"
_QUERY_SECONDS = 600  # Above gcloud's ten attempts to connect.
_RUNTIMES = {
    "v2": "tpu-ubuntu2204-base",
    "v3": "tpu-ubuntu2204-base",
    "v4": "tpu-ubuntu2204-base",
    "v5litepod": "v2-alpha-tpuv5-lite",
    "v5p": "v2-alpha-tpuv5",
    "v6e": "v2-alpha-tpuv6e",
}


@dataclass(frozen=True)
class Report:
    """A worker's latest job. One that is not running and has no status was lost, as in a reboot."""

    token: str = ""
    command: Sequence[str] = ()
    running: bool = False
    status: int | None = None
    stopped: bool = False
    output: str = ""
    log_start: int = 0
    log: str = ""


@dataclass(frozen=True)
class Pod:
    name: str
    zone: str
    project: str | None = None
    internal_ip: bool = False

    @property
    def folder(self) -> Path:
        """On this machine: the packed checkout, and the workers' reports and logs."""
        return Path.home() / ".cache/summjax/pods" / (self.project or "") / self.zone / self.name

    def create(self, accelerator: str, version: str | None, flags: Sequence[str]) -> Command:
        version = version or _RUNTIMES.get(accelerator.split("-")[0])
        if not version:
            raise LaunchError(
                f"{accelerator} is none of {', '.join(_RUNTIMES)}; name a runtime with --version"
            )
        kind = [f"--accelerator-type={accelerator}", f"--version={version}"]
        return self._gcloud("create", self.name, *kind, f"--description={_DESCRIPTION}", *flags)

    def delete(self) -> Command:
        return self._gcloud("delete", self.name)

    def listing(self) -> Command:
        # Unlike `describe`, this tells a missing pod from a failed request.
        return self._gcloud("list", "--format=json")

    def make_folder(self) -> Command:
        return Command(["mkdir", "-p", str(self.folder)])

    def pack(self) -> Command:
        tar = ["tar", "-czf", str(self.folder / ARCHIVE), "--exclude=__pycache__", "-C", str(_HERE.parent)]
        return Command([*tar, *_PACKAGED], {"COPYFILE_DISABLE": "1"})  # No ._ files from macOS.

    def upload(self, paths: Sequence[Path]) -> Command:
        sources = map(str, [_WORKER_SCRIPT, *paths])
        return self._on_all_workers("scp", *sources, f"{self.name}:.", "--recurse")

    def install(self, extras: str, git_url: str | None) -> Command:
        return self._worker(["install", extras, *([git_url] if git_url else [])])

    def start(self, token: str, command: Sequence[str]) -> Command:
        return self._worker(["start", token, *command])

    def stop(self) -> Command:
        return self._worker(["stop", str(SAVE_SECONDS)])

    def report(self) -> Command:
        return self._worker(["report"], f"--output-directory={self.folder}")

    def state(self, *, must_be_ours: bool = False) -> str:
        """READY, PREEMPTED and so on, as Cloud TPU names them, or MISSING."""
        for node in json.loads(self.listing().run("list the pods", quietly=True, timeout=_QUERY_SECONDS)):
            if node["name"].split("/")[-1] == self.name:
                if must_be_ours and node.get("description") != _DESCRIPTION:
                    raise LaunchError(
                        f"this launcher did not create {self.name}, so it won't delete it; use run"
                    )
                return node.get("state", "UNKNOWN")
        return "MISSING"

    def reports(self) -> list[Report]:
        """One from every worker, in order, or an error."""
        for stale in self.folder.glob("[0-9]*.log"):
            stale.unlink()
        self.report().run("reach every worker", quietly=True, timeout=_QUERY_SECONDS)
        paths = sorted(self.folder.glob("[0-9]*.log"), key=lambda path: int(path.stem))
        with contextlib.suppress(IndexError, ValueError):
            # ssh's own messages, and attempts that were cut short, share each file with the report.
            texts = [path.read_text("utf-8", "replace").rsplit("\n" + REPORT_MARK, 1)[1] for path in paths]
            if texts:
                return [Report(**json.JSONDecoder().raw_decode(text)[0]) for text in texts]
        raise LaunchError(f"a worker sent no report; see {self.folder}")

    def _worker(self, words: Sequence[str], *flags: str) -> Command:
        remote = shlex.join(["python3", "-I", _WORKER_SCRIPT.name, *words])  # For the worker's login shell.
        timeouts = ["--ssh-flag=-oConnectTimeout=20", "--ssh-flag=-oServerAliveInterval=15"]
        return self._on_all_workers("ssh", self.name, *timeouts, *flags, f"--command={remote}")

    def _on_all_workers(self, *words: str) -> Command:
        return self._gcloud(*words, "--worker=all", *(["--internal-ip"] if self.internal_ip else []))

    def _gcloud(self, *words: str) -> Command:
        place = [f"--zone={self.zone}", *([f"--project={self.project}"] if self.project else [])]
        return Command(["gcloud", "compute", "tpus", "tpu-vm", *words, *place, "--quiet"])
