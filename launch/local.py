#!/usr/bin/env python3
"""Runs one summjax command as several processes on this machine."""

from __future__ import annotations

import argparse
import contextlib
import os
import shutil
import signal
import socket
import subprocess
import sys
import threading
import time
from typing import IO

import commands
from commands import Command, LaunchError, at_least, say

_STOPPED = (128 + signal.SIGINT, 128 + signal.SIGTERM)


def count_gpus() -> int:
    if os.environ.get("JAX_PLATFORMS") == "cpu" or not shutil.which("nvidia-smi"):
        return 0
    if "CUDA_VISIBLE_DEVICES" in os.environ:
        return sum(name.strip() not in ("", "-1") for name in os.environ["CUDA_VISIBLE_DEVICES"].split(","))
    listing = Command(["nvidia-smi", "-L"]).run("list the GPUs (--cpu-devices needs none)", quietly=True)
    return sum(line.startswith("GPU ") for line in listing.splitlines())


def free_address() -> str:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return f"127.0.0.1:{probe.getsockname()[1]}"


def plan(summjax: list[str], processes: int | None, cpu_devices: int | None) -> list[Command]:
    gpus = 0 if cpu_devices else count_gpus()
    processes = processes or gpus or 2
    if 0 < gpus < processes:
        raise LaunchError(f"{processes} processes need a GPU each, and there are {gpus}; see --cpu-devices")
    address = free_address()
    shared = {"JAX_PLATFORMS": "cpu", "JAX_NUM_CPU_DEVICES": str(cpu_devices)} if cpu_devices else {}
    before, after = commands.split_at_dashes(summjax)
    return [
        Command(
            [*before, "--coordinator", address, "--processes", str(processes), "--process-id", rank, *after],
            shared | ({"JAX_LOCAL_DEVICE_IDS": rank} if gpus else {}),
        )
        for rank in map(str, range(processes))
    ]


def share_input(pipes: list[IO[bytes]]) -> None:
    """Gives every process all of standard input, each at its own pace."""
    data = b"".join(iter(lambda: os.read(0, 1 << 20), b""))

    def feed(pipe: IO[bytes]) -> None:
        with contextlib.suppress(BrokenPipeError), pipe:
            pipe.write(data)

    for pipe in pipes:
        threading.Thread(target=feed, args=(pipe,), daemon=True).start()


def run_together(planned: list[Command], grace: float, piped: bool) -> int:
    """Returns the status of the first process that did not succeed, or 0."""
    running: dict[int, subprocess.Popen[bytes]] = {}
    received: list[int] = []
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(number) is not signal.SIG_IGN:  # As under nohup.
            signal.signal(number, lambda number, _: received.append(number))

    def signal_all(number: int) -> None:
        for process in running.values():
            process.send_signal(number)

    result, deadline = 0, float("inf")
    try:
        for rank, command in enumerate(planned):
            # In a session of its own it gets Ctrl-C once, from us. A second one would cut its save short.
            stdin = subprocess.PIPE if piped else subprocess.DEVNULL
            running[rank] = command.start(stdin=stdin, start_new_session=True)
        if piped:
            pipes = [process.stdin for process in running.values()]
            threading.Thread(target=share_input, args=(pipes,), daemon=True).start()
        while running and time.monotonic() < deadline:
            time.sleep(0.05)
            while received:
                signal_all(signal.SIGINT if received.pop() == signal.SIGINT else signal.SIGTERM)
            for rank, process in list(running.items()):
                if process.poll() is None:
                    continue
                del running[rank]
                if process.returncode and not result:
                    result = process.returncode if process.returncode > 0 else 128 - process.returncode
                    deadline = time.monotonic() + grace
                    if result not in _STOPPED:  # Otherwise the rest are stopping already.
                        say(f"process {rank} failed with status {result}; ending the rest")
                        signal_all(signal.SIGTERM)
    finally:
        for rank, process in running.items():
            say(f"killing process {rank}")
            os.killpg(process.pid, signal.SIGKILL)
            process.wait()
    return result


def launch(options: argparse.Namespace, arguments: list[str]) -> int:
    summjax = commands.summjax_command(arguments)
    planned = plan(summjax, options.processes, options.cpu_devices)
    if options.dry_run:
        print(*(f"{command} &" for command in planned), "wait", sep="\n")
        return 0
    return run_together(planned, options.grace, piped=summjax[1] == "summarize" and not sys.stdin.isatty())


if __name__ == "__main__":
    parser = commands.new_parser(__doc__)
    add = parser.add_argument
    add("-n", "--processes", type=at_least(1), help="default: one for each GPU, or 2 where there is none")
    add("--cpu-devices", type=at_least(1), help="give each process this many simulated devices, and no GPU")
    add("--grace", type=at_least(0, float), default=30, help="seconds for the rest to end once one has (30)")
    commands.add_dry_run(parser)
    commands.main(parser, launch)
