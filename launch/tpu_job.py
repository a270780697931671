"""One summjax command on every worker of a pod: started, followed, and restarted after preemptions."""

from __future__ import annotations

import signal
import sys
import time
import uuid
from dataclasses import dataclass

from commands import Command, LaunchError, say
from tpu_pod import SAVE_SECONDS, Pod, Report

STEP_SECONDS = 3600

_PREEMPTED = ("PREEMPTED", "TERMINATED")
_ENDED = (*_PREEMPTED, "MISSING", "DELETING", "STOPPING", "STOPPED")
_TERMINATED = 128 + signal.SIGTERM
_POLLS_TO_SETTLE = 4
_ATTEMPTS = 3


class Interrupted(LaunchError):
    """The job ended through no fault of its own, as in a maintenance reboot."""


class LeftAlone(LaunchError):
    """The pod is not ours to delete: it runs another command, or may be running one."""


@dataclass(frozen=True)
class Job:
    pod: Pod
    command: list[str]
    poll_seconds: float
    patience_seconds: float  # How long the workers may be out of reach.
    silence_seconds: float  # How long they may all log nothing.

    def start(self, token: str | None = None) -> Command:
        return self.pod.start(token or uuid.uuid4().hex, self.command)

    def run(self, install: Command | None = None) -> int:
        """Follows the job if it is running, and otherwise starts it. Returns 0, or 143 after `stop`."""
        running = [report for report in self._reports() if report.running]
        if running and list(running[0].command) != self.command:
            raise LeftAlone(f"{self.pod.name} is running another command: {Command(running[0].command)}")
        if running:
            say("the job is running already; following it")
            return self._follow(running[0].token)
        if install:
            self.persist(install, "install summjax")
        token = uuid.uuid4().hex
        try:
            self.persist(self.start(token), "start the job on every worker")
        except LaunchError:
            self._stop()
            raise
        return self._follow(token)

    def persist(self, step: Command, purpose: str) -> None:
        """One bad request or download should not cost a pod."""
        for attempts_left in reversed(range(_ATTEMPTS)):
            try:
                step.run(purpose, timeout=STEP_SECONDS)
                return
            except LaunchError as error:
                if not attempts_left or known_state(self.pod) in _ENDED:
                    raise
                say(f"{error}\ntrying again")
            time.sleep(self.poll_seconds)

    def _follow(self, token: str) -> int:
        shown: dict[int, int] = {}
        last_news = time.monotonic()
        while True:
            reports = self._reports_of(token)
            if self._show_logs(reports, shown):
                last_news = time.monotonic()
            if not all(report.running or report.status == 0 for report in reports):
                self._stop()
                self._show_logs(self._reports_of(token), shown)
                return _verdict(reports)
            if not any(report.running for report in reports):
                sys.stdout.write("".join(report.output for report in reports))
                return 0
            if time.monotonic() - last_news > self.silence_seconds:
                self._stop()
                raise LaunchError(f"no worker logged anything for {self.silence_seconds / 60:g} minutes")
            time.sleep(self.poll_seconds)

    def _reports_of(self, token: str) -> list[Report]:
        return [report if report.token == token else Report() for report in self._reports()]

    def _reports(self) -> list[Report]:
        """Waits out dropped connections."""
        deadline = time.monotonic() + self.patience_seconds
        while True:
            try:
                return self.pod.reports()
            except LaunchError as error:
                state = known_state(self.pod)
                if state in _ENDED:
                    raise LaunchError(f"{self.pod.name} is {state}") from None
                if time.monotonic() > deadline:
                    raise
                say(f"{error}\ntrying again")
            time.sleep(self.poll_seconds)

    def _show_logs(self, reports: list[Report], shown: dict[int, int]) -> bool:
        """Prints and keeps what is new, and says whether there was any."""
        before = sum(shown.values())
        for worker, report in enumerate(reports):
            news = report.log[max(0, shown.get(worker, 0) - report.log_start) :].encode("latin-1")
            if news:
                shown[worker] = report.log_start + len(report.log)
                with (self.pod.folder / f"worker-{worker}.log").open("ab") as log:
                    log.write(news)
                for line in news.decode(errors="replace").splitlines():
                    say(f"[{worker}] {line}")
        return sum(shown.values()) > before

    def _stop(self) -> None:
        try:
            self.pod.stop().run("stop the job on every worker", quietly=True, timeout=3 * SAVE_SECONDS)
        except LaunchError as error:
            say(f"warning: {error}")


def _verdict(reports: list[Report]) -> int:
    """An interruption outranks errors, because it causes them on the other workers."""
    ended = {worker: report for worker, report in enumerate(reports) if not report.running}
    if any(report.stopped for report in reports):
        say("the job was stopped")
        return _TERMINATED
    for worker, report in ended.items():
        if report.status in (None, _TERMINATED):
            raise Interrupted(f"the job was interrupted on worker {worker}")
    failures = [
        f"worker {worker} with status {report.status}" for worker, report in ended.items() if report.status
    ]
    raise LaunchError("the job failed: " + ", ".join(failures))


def known_state(pod: Pod) -> str:
    try:
        return pod.state()
    except LaunchError:
        return "UNKNOWN"


@dataclass(frozen=True)
class Supervisor:
    job: Job
    create: Command
    upload: Command
    install: Command
    max_restarts: int
    capacity_seconds: float

    def run(self) -> int:
        restarts = 0
        while True:
            created = self._obtain_pod(existed=restarts > 0)
            unseen = not created and not restarts
            try:
                self.job.persist(self.upload, "copy files to the workers")
                unseen = False
                return self.job.run(self.install)
            except LeftAlone:
                raise
            except LaunchError as error:
                say(f"{error}\nlooking for a preemption")
                if not self._was_preempted() and not isinstance(error, Interrupted):
                    raise (LeftAlone(error) if unseen else error) from None
            if restarts == self.max_restarts:
                raise LaunchError(f"giving up after {restarts} restarts; the same command resumes")
            restarts += 1
            say(f"restart {restarts} of at most {self.max_restarts}")

    def _was_preempted(self) -> bool:
        """The workers can end before the pod's state says why."""
        for _ in range(_POLLS_TO_SETTLE):
            state = known_state(self.job.pod)
            if state in _PREEMPTED:
                return True
            if state in _ENDED:  # Someone meant that.
                raise LaunchError(f"{self.job.pod.name} is {state}, not preempted")
            time.sleep(self.job.poll_seconds)
        return False

    def _obtain_pod(self, existed: bool) -> bool:
        """Says whether it had to create one."""
        pod = self.job.pod
        deadline = time.monotonic() + self.capacity_seconds
        while True:
            state = "UNKNOWN"
            try:
                state = pod.state()
                if state == "READY":
                    return False
                say(f"{pod.name} is {state}")
                if state in _PREEMPTED:  # It cannot be started again.
                    pod.delete().run("delete the preempted pod", quietly=True, timeout=STEP_SECONDS)
                if state in (*_PREEMPTED, "MISSING"):
                    say("creating it")
                    self.create.run("create the pod", quietly=True, timeout=STEP_SECONDS)
                    return True
            except LaunchError as error:
                # A request that has never worked is probably wrong, unless the zone is merely full.
                if not existed and "capacity" not in str(error).lower():
                    raise
                say(str(error))
            if state == "STOPPED":
                raise LaunchError(f"{pod.name} is STOPPED, not preempted")
            if time.monotonic() > deadline:
                raise LaunchError(f"no pod after {self.capacity_seconds / 3600:g} hours")
            time.sleep(self.job.poll_seconds)
