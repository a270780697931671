#!/usr/bin/env python3
"""Submits a summjax command as a Slurm job that saves and requeues at its time limit and on preemption."""

from __future__ import annotations

import argparse
import re
from pathlib import Path

import commands
from commands import Command, LaunchError, at_least

_JOB_SCRIPT = Path(__file__).resolve().with_name("slurm_job.py")
_SIGNAL_SLACK = 60  # Slurm may send its warning this many seconds early.
_SECONDS_IN_FIELDS = {
    "N": (60,),
    "N:N": (60, 1),
    "N:N:N": (3600, 60, 1),
    "N-N": (86400, 3600),
    "N-N:N": (86400, 3600, 60),
    "N-N:N:N": (86400, 3600, 60, 1),
}
# These hide GPUs from a task, and JAX has task K of a node open that node's GPU K.
_GPU_BINDINGS = ("--gpus-per-task", "--gpu-bind", "--ntasks-per-gpu")


def seconds_in(limit: str) -> int:
    units = _SECONDS_IN_FIELDS.get(re.sub(r"\d+", "N", limit))
    if not units or "N" in limit:
        raise LaunchError(f"--time {limit}: expected MINUTES, HOURS:MINUTES:SECONDS or DAYS-HOURS")
    return sum(int(count) * units[place] for place, count in enumerate(re.findall(r"\d+", limit)))


def check(options: argparse.Namespace, summjax: list[str]) -> None:
    if seconds_in(options.time) <= options.save_seconds + _SIGNAL_SLACK:
        raise LaunchError(f"--time {options.time} leaves nothing after --save-seconds {options.save_seconds}")
    if ":" in summjax:
        raise LaunchError("srun takes a lone ':' as the start of another command; write ./: for that path")
    for option in options.sbatch:
        if not option.startswith("-"):
            raise LaunchError(f"--sbatch {option}: expected one option, as in --sbatch=--mem=64G")
        if option.startswith(_GPU_BINDINGS):
            raise LaunchError(f"{option} would hide the GPU that JAX gives a task; use --gpus-per-node")


def submission(options: argparse.Namespace, summjax: list[str]) -> Command:
    cpus = f"--cpus-per-task={options.cpus_per_task}"  # srun does not inherit it in every version.
    sbatch = [
        "sbatch",
        "--job-name=summjax",
        f"--nodes={options.nodes}",
        f"--ntasks-per-node={options.gpus_per_node or 1}",
        *([f"--gpus-per-node={options.gpus_per_node}"] if options.gpus_per_node else []),
        cpus,
        f"--time={options.time}",
        f"--signal=B:USR1@{options.save_seconds}",
        "--requeue",
        "--open-mode=append",
        "--export=ALL",
        *options.sbatch,
    ]
    # The first task to end must not cut another's save short, and none may hang on after it for long.
    srun = ["srun", "--label", "--kill-on-bad-exit=0", f"--wait={options.save_seconds}", cpus]
    return Command([*sbatch, str(_JOB_SCRIPT), str(options.max_requeues), *srun, *summjax])


def launch(options: argparse.Namespace, arguments: list[str]) -> int:
    summjax = commands.summjax_command(arguments)
    check(options, summjax)
    command = submission(options, summjax)
    if options.dry_run:
        print(command)
        commands.print_comment("Before its time limit the job runs: scancel --signal=TERM JOB")
        commands.print_comment("Then, and after a preemption: scontrol show job JOB; scontrol requeue JOB")
        return 0
    commands.require("summjax")  # The job inherits this PATH. Better to fail now than after the queue.
    return command.start().wait()


if __name__ == "__main__":
    parser = commands.new_parser(__doc__)
    add = parser.add_argument
    add("--time", required=True, help="the limit for each turn of the job, as sbatch takes it")
    add("--nodes", type=at_least(1), default=1)
    add("--gpus-per-node", type=at_least(0), default=1, help="one task for each; 0 is one CPU task (1)")
    add("--cpus-per-task", type=at_least(1), default=4)
    add("--save-seconds", type=at_least(1), default=300, help="how long before the limit to save (300)")
    add("--max-requeues", type=at_least(0), default=50)
    add("--sbatch", action="append", default=[], metavar="OPTION", help="as in --sbatch=--partition=gpu")
    commands.add_dry_run(parser)
    commands.main(parser, launch)
