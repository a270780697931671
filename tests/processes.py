"""Real summjax processes, talking over loopback alone."""

import os
import socket
import subprocess
import sys
import time

LONGEST_WAIT = 240


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


def start(*arguments, devices=1, environment=None, **options):
    variables = (
        os.environ | {"JAX_NUM_CPU_DEVICES": str(devices), "JAX_PLATFORMS": "cpu"} | (environment or {})
    )
    pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    return subprocess.Popen(
        [sys.executable, *map(str, arguments)], env=variables, text=True, **pipes | options
    )


def start_hosts(*commands, devices=(1, 1)):
    """One command for each of two hosts, or the same for both."""
    job = ("--coordinator", f"127.0.0.1:{free_port()}", "--processes", 2)
    return [
        start(
            "-m",
            "summjax",
            *commands[host % len(commands)],
            *job,
            "--process-id",
            host,
            devices=devices[host],
        )
        for host in range(2)
    ]


def finish(processes):
    """Each one's exit status, output and log."""
    try:
        outputs = [process.communicate(timeout=LONGEST_WAIT) for process in processes]
    finally:
        for process in processes:
            process.kill()
    return [(process.returncode, *output) for process, output in zip(processes, outputs, strict=True)]


def wait_until(condition, processes):
    deadline = time.monotonic() + LONGEST_WAIT
    while not condition():
        if time.monotonic() > deadline or any(process.poll() is not None for process in processes):
            for process in processes:
                process.kill()
            raise AssertionError(finish(processes))
        time.sleep(0.002)
