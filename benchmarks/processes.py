"""Commands timed as whole processes."""

import os
import subprocess
import sys
import time
from collections.abc import Mapping
from typing import NamedTuple

# What summjax tells glibc, to keep freed memory.
KEEP_MEMORY = {"MALLOC_ARENA_MAX": "1", "MALLOC_MMAP_MAX_": "0", "MALLOC_TRIM_THRESHOLD_": str(2**40)}
# Linux counts a parent's memory towards its child's peak, so the command reports its own.
_SUMMJAX = """
import atexit, sys
from summjax.cli import main
from summjax.base.memory import peak_resident_bytes
atexit.register(lambda: print(peak_resident_bytes(), file=sys.stderr))
main()
"""


class Finished(NamedTuple):
    output: str
    seconds: float
    log: str

    @property
    def peak_bytes(self) -> int:
        """Of a command that ends its log with that figure."""
        return int(self.log.split()[-1])


def run(*command: object, environment: Mapping[str, str] | None = None) -> Finished:
    start, variables = time.perf_counter(), {**os.environ, **(environment or {})}
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, env=variables)
    if done.returncode:
        raise RuntimeError(f"{command} failed:\n{done.stderr[-3000:]}")
    return Finished(done.stdout, time.perf_counter() - start, done.stderr)


def run_summjax(*arguments: object, environment: Mapping[str, str] | None = None) -> Finished:
    return run(sys.executable, "-c", _SUMMJAX, *arguments, environment=environment)
