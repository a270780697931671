#!/usr/bin/env python3
"""Runs a summjax command on every worker of a Cloud TPU pod."""

from __future__ import annotations

import argparse
import contextlib
import re
import signal
import sys
from collections.abc import Callable, Iterator
from pathlib import Path

import commands
from commands import Command, LaunchError, at_least, print_comment, say
from tpu_job import STEP_SECONDS, Job, LeftAlone, Supervisor, known_state
from tpu_pod import Pod
from tpu_worker import ARCHIVE


def creation(pod: Pod, options: argparse.Namespace) -> Command:
    flags = [*(["--spot"] if options.spot else []), *options.create_flag]
    return pod.create(options.accelerator_type, options.version, flags)


def setup_steps(pod: Pod, options: argparse.Namespace) -> tuple[list[Command], Command, Command]:
    """What to do on this machine, the upload, and the installation."""
    for path in options.copy:
        if not path.exists():
            raise LaunchError(f"--copy {path}: no such file or folder")
    paths = [path.absolute() for path in options.copy] + ([] if options.git else [pod.folder / ARCHIVE])
    local = [pod.make_folder(), *([] if options.git else [pod.pack()])]
    return local, pod.upload(paths), pod.install(options.extras, options.git)


def new_job(pod: Pod, options: argparse.Namespace, arguments: list[str]) -> Job:
    summjax = commands.summjax_command(arguments)
    # Only training is sure to keep logging.
    silence = 60 * options.silence_minutes if summjax[1] == "train" else float("inf")
    command = ["env", *options.env, *summjax] if options.env else summjax
    return Job(pod, command, options.poll_seconds, 60 * options.patience_minutes, silence)


def require_lasting_results(summjax: list[str]) -> None:
    """A worker's disk goes with the pod."""
    results: list[str] = []
    positional: list[str] = []
    words = iter(summjax[2:])
    for word in words:
        if word == "--":
            positional += words
        elif written := re.fullmatch(r"(?:-o|--output=?)(.*)", word, re.DOTALL):
            results.append(written[1] or next(words, ""))
        elif not word.startswith("-"):
            positional.append(word)
        elif summjax[1] in ("train", "export") and word != "--json" and "=" not in word:
            next(words, None)  # The option's value.
    results += {"train": positional[2:3], "export": positional[1:2]}.get(summjax[1], [])
    for place in results:
        if "://" not in place:
            raise LaunchError(f"{place} would be deleted with the pod; give a gs:// URL")
        if summjax[1] == "train" and not place.lower().startswith("gs://"):
            raise LaunchError(f"{place} can't hold a run; give a gs:// URL")


def perform(steps: list[Command], purpose: str, dry_run: bool) -> int:
    for step in steps:
        if dry_run:
            print(step)
        else:
            step.run(purpose, timeout=STEP_SECONDS)
    return 0


def print_polling(job: Job) -> None:
    print_comment(f"Before the start, and every {job.poll_seconds:g} seconds after it:\n{job.pod.report()}")
    print_comment(f"If a worker cannot be reached:\n{job.pod.listing()}")
    print_comment(f"If a worker fails:\n{job.pod.stop()}")


@contextlib.contextmanager
def billing_notice(pod: Pod) -> Iterator[None]:
    """However the launcher ends, it says so if it leaves a pod behind."""
    for number in (signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(number) is not signal.SIG_IGN:  # As under nohup.
            signal.signal(number, lambda number, _: sys.exit(128 + number))
    try:
        yield
    except (KeyboardInterrupt, SystemExit):
        say("a job that has started goes on: the same command follows it again, and `stop` ends it")
        raise
    finally:
        state = known_state(pod)
        if state != "MISSING":
            say(f"{pod.name} is {state} and may be billed until you run:\n{pod.delete()}")


def run(job: Job, dry_run: bool) -> int:
    perform([job.pod.make_folder()], "make a folder for the logs", dry_run)
    if dry_run:
        print(job.pod.upload([]), job.start(), sep="\n")
        print_polling(job)
        return 0
    job.pod.state()  # Fails at once if gcloud cannot be used.
    with billing_notice(job.pod):
        job.persist(job.pod.upload([]), "reach the workers")
        return job.run()


def supervise(job: Job, options: argparse.Namespace) -> int:
    pod = job.pod
    create = creation(pod, options)
    local, upload, install = setup_steps(pod, options)
    if options.dry_run:
        print(*local, create, upload, install, job.start(), sep="\n")
        print_polling(job)
        print_comment(
            f"At the end, unless --keep; and after a preemption, before creating it again:\n{pod.delete()}"
        )
        return 0
    pod.state(must_be_ours=True)
    perform(local, "pack the checkout", dry_run=False)  # Once, so that every restart gets the same code.
    supervisor = Supervisor(job, create, upload, install, options.max_restarts, 3600 * options.capacity_hours)
    with billing_notice(pod):
        try:
            status = supervisor.run()
        except LeftAlone:
            raise
        except (LaunchError, OSError) as error:
            say(f"error: {error}")
            status = 1
        if not options.keep and known_state(pod) != "MISSING":
            say(f"deleting {pod.name}; its logs are in {pod.folder}")
            pod.delete().run("delete the pod", timeout=STEP_SECONDS)
    return status


def launch(options: argparse.Namespace, arguments: list[str]) -> int:
    pod = Pod(options.name, options.zone, options.project, options.internal_ip)
    if options.action == "supervise":
        require_lasting_results(commands.summjax_command(arguments))
        return supervise(new_job(pod, options, arguments), options)
    if options.action == "run":
        return run(new_job(pod, options, arguments), options.dry_run)
    if arguments:
        raise LaunchError(f"{options.action} takes no summjax command; run and supervise do")
    if options.action == "create":
        steps = [creation(pod, options)]
    elif options.action == "setup":
        local, upload, install = setup_steps(pod, options)
        steps = [*local, upload, install]
    else:
        steps = [pod.stop() if options.action == "stop" else pod.delete()]
    return perform(steps, f"finish `{options.action}`", options.dry_run)


def matching(pattern: str, expected: str) -> Callable[[str], str]:
    def text(value: str) -> str:
        if not re.fullmatch(pattern, value, re.DOTALL):
            raise argparse.ArgumentTypeError(f"expected {expected}, not {value!r}")
        return value

    return text


def git_url(text: str) -> str:
    return "git+" + matching(r"\w+://\S+", "an https:// or ssh:// URL")(text.removeprefix("git+"))


def build_parser() -> argparse.ArgumentParser:
    where, creating, setting_up, running, supervising = (
        argparse.ArgumentParser(add_help=False) for _ in range(5)
    )
    name = matching(r"[a-z][-a-z0-9]*", "lower-case letters, digits and hyphens")
    duration = at_least(0, float)

    add = where.add_argument
    add("name", type=name, help="the pod's name")
    add("--zone", type=name, required=True)
    add("--project", help="default: gcloud's")
    add("--internal-ip", action="store_true", help="connect to the workers' internal addresses")
    commands.add_dry_run(where)

    add = creating.add_argument
    add("--accelerator-type", required=True, help="such as v5litepod-16")
    add("--version", help="the runtime; default: the one for JAX on that accelerator")
    add("--spot", action="store_true", help="cheaper, and may be preempted")
    add(
        "--create-flag",
        action="append",
        default=[],
        metavar="FLAG",
        help="as in --create-flag=--network=NAME",
    )

    add = setting_up.add_argument
    add("--git", type=git_url, metavar="URL[@REF]", help="install this repository instead of this checkout")
    add(
        "--extras",
        type=matching(r"[-\w]+(,[-\w]+)*", "names between commas"),
        default="tpu",
        help="(tpu)",
    )
    add(
        "--copy", type=Path, action="append", default=[], help="a file or folder for the workers' home folder"
    )

    add = running.add_argument
    add(
        "--env",
        type=matching(r"[A-Za-z_]\w*=.*", "NAME=VALUE"),
        action="append",
        default=[],
        metavar="NAME=VALUE",
    )
    add("--poll-seconds", type=duration, default=30, help="the pause between looks at the workers (30)")
    add(
        "--patience-minutes", type=duration, default=30, help="give up on unreachable workers after this (30)"
    )
    add("--silence-minutes", type=duration, default=60, help="stop training that logs nothing this long (60)")

    add = supervising.add_argument
    add("--max-restarts", type=at_least(0), default=20)
    add("--capacity-hours", type=duration, default=12, help="how long to keep asking for a pod (12)")
    add("--keep", action="store_true", help="don't delete the pod at the end")

    parser = commands.new_parser(__doc__)
    actions = parser.add_subparsers(dest="action", required=True)
    for action, groups, summary in [
        (
            "supervise",
            [creating, setting_up, running, supervising],
            "all the steps, again after each preemption",
        ),
        ("create", [creating], "create the pod"),
        ("setup", [setting_up], "install summjax on every worker"),
        ("run", [running], "start a command on every worker, and follow it"),
        ("stop", [], "make the running command save and stop"),
        ("delete", [], "delete the pod"),
    ]:
        actions.add_parser(action, parents=[where, *groups], help=summary, epilog=parser.epilog)
    return parser


if __name__ == "__main__":
    commands.main(build_parser(), launch)
