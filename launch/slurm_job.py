#!/usr/bin/env python3
"""The batch script that slurm.py submits: slurm_job.py MAX_REQUEUES SRUN_COMMAND...

Slurm runs a copy from its spool folder, so this file imports none of its neighbours.
"""

from __future__ import annotations

import os
import re
import signal
import subprocess
import sys

SAVED_AND_STOPPED = 128 + signal.SIGTERM


def say(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


def run_job(job: str, max_requeues: int, srun: list[str]) -> int:
    out_of_time = False

    def save_now(*_: object) -> None:
        nonlocal out_of_time
        out_of_time = True
        say("the job's time is nearly up; saving")
        # srun would answer a SIGTERM of its own by killing the tasks.
        subprocess.call(["scancel", "--signal=TERM", job])

    signal.signal(signal.SIGUSR1, save_now)
    signal.signal(signal.SIGTERM, lambda *_: None)  # The job must outlast any save of its tasks.
    status = subprocess.call(srun)
    if status != SAVED_AND_STOPPED:
        return status if status >= 0 else 128 - status

    # The status alone proves nothing: a cancelled job has it, and so do tasks ended after another's failure.
    record = subprocess.run(["scontrol", "show", "job", job], stdout=subprocess.PIPE, errors="replace").stdout
    preempted = re.search(r"\sPreemptTime=(?!None)", record)
    if not re.search(r"\sJobState=RUNNING\s", record) or not (out_of_time or preempted):
        return status
    if int(os.environ.get("SLURM_RESTART_COUNT", "0")) >= max_requeues:
        say(f"not requeued: --max-requeues is {max_requeues}; submit the same command to resume")
        return status
    say("requeueing")
    return subprocess.call(["scontrol", "requeue", job]) or status


if __name__ == "__main__":
    sys.exit(run_job(os.environ["SLURM_JOB_ID"], int(sys.argv[1]), sys.argv[2:]))
