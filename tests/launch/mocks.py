"""Stand-ins for the programs that the launchers call: mocks.py PROGRAM ARGUMENTS...

They take only flags that the real programs document, keep their state in $WORLD, and open no connection.
"""

import argparse
import contextlib
import json
import os
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

WORLD = Path(os.environ["WORLD"])
NODE = WORLD / "node"
WORKERS = [WORLD / f"worker {number}" for number in range(2)]


def log(name, **facts):
    with (WORLD / "events").open("a") as events:
        events.write(json.dumps({"name": name, **facts}) + "\n")


def events(name):
    return [
        event
        for event in map(json.loads, (WORLD / "events").read_text().splitlines())
        if event["name"] == name
    ]


def next_in(name, default=None):
    """Takes the first entry of a list that the test has left."""
    path = WORLD / name
    entries = json.loads(path.read_text()) if path.exists() else []
    if not entries:
        return default
    path.write_text(json.dumps(entries[1:]))
    return entries[0]


def parse(arguments, valued="", switches="", **positional):
    parser = argparse.ArgumentParser(allow_abbrev=False)
    for flag in valued.split():
        parser.add_argument(f"--{flag}")
    for flag in switches.split():
        parser.add_argument(f"--{flag}", action="store_true")
    for name, count in positional.items():
        parser.add_argument(name, nargs=count)
    return parser.parse_args(arguments)


def summjax(arguments):
    """Exits with the status that the test has planned, or waits, and takes a moment to save on a signal."""
    rank = os.environ.get("RANK") or arguments[arguments.index("--process-id") + 1]
    plan, received = next_in(f"plan {rank}", 0), []
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda number, _: received.append(number))
    given = sys.stdin.read() if arguments[0] == "summarize" else None
    ids = {"rank": int(rank), "pid": os.getpid(), "parent": os.getppid()}
    print(f"rank {rank} is à l'œuvre", file=sys.stderr, flush=True)
    log("started", arguments=arguments, environment=dict(os.environ), input=given, **ids)
    deadline = time.monotonic() + 60
    while plan in ("wait", "hang") and not (WORLD / "finish").exists() and time.monotonic() < deadline:
        time.sleep(0.02)
        if received and plan == "wait":
            time.sleep(0.2)
            if len(received) == 1:  # As in summjax, a second signal does not wait for the save.
                log("saved", **ids)
            signal.signal(received[0], signal.SIG_DFL)
            signal.raise_signal(received[0])
    if isinstance(plan, int) and plan:
        while len(events("started")) % 2 and time.monotonic() < deadline:  # Until its partner is up.
            time.sleep(0.02)
        print("error: it broke", file=sys.stderr)
        return plan
    if rank == "0":
        print("the result")
    return 0


def nvidia_smi(arguments):
    assert arguments == ["-L"]
    for number in range(int(os.environ.get("GPUS", "0"))):
        print(f"GPU {number}: NVIDIA H100 (UUID: GPU-{number})")


def gcloud(arguments):
    assert arguments[:3] == ["compute", "tpus", "tpu-vm"]
    verb = arguments[3]
    valued, switches, names = {
        "create": ("accelerator-type version description network", "spot", 1),
        "delete": ("", "", 1),
        "list": ("format", "", "*"),
        "scp": ("worker", "recurse internal-ip", "+"),
        "ssh": ("worker command ssh-flag output-directory", "internal-ip", 1),
    }[verb]
    options = parse(arguments[4:], f"zone project {valued}", f"quiet {switches}", names=names)
    assert options.zone and options.quiet
    log(verb, **vars(options))
    if failure := next_in(f"{verb} failures"):
        return failure
    node = json.loads(NODE.read_text()) if NODE.exists() else None
    if verb == "list":
        neighbour = {"name": "projects/p/locations/z/nodes/other-pod", "state": "READY"}
        print(json.dumps([neighbour, *filter(None, [node])]))
    elif verb == "create":
        assert not node and options.version
        for home in WORKERS:
            home.mkdir()
        name = f"projects/p/locations/z/nodes/{options.names[0]}"
        NODE.write_text(json.dumps({"name": name, "state": "READY", "description": options.description}))
    elif verb == "delete":
        NODE.unlink()
        for home in WORKERS:
            home.rename(WORLD / f"deleted {time.monotonic_ns()}")
    elif not node or node["state"] != "READY":
        return "ERROR: this TPU is unusable"
    else:
        homes = WORKERS if options.worker == "all" else WORKERS[:1]
        return max((scp if verb == "scp" else ssh)(options, home) for home in homes)
    return 0


def scp(options, home):
    for source in map(Path, options.names[:-1]):
        if source.is_dir():
            shutil.copytree(source, home / source.name, dirs_exist_ok=True)
        else:
            shutil.copy(source, home)
    return 0


def ssh(options, home):
    """Hands the command to a shell, and hangs up afterwards on whatever that left in its process group."""
    rank = str(WORKERS.index(home))
    environment = {"HOME": str(home), "RANK": rank, "WORLD": str(WORLD), "PATH": os.environ["PATH"]}
    for _ in range(2 if (WORLD / "every connection drops once").exists() else 1):  # gcloud then repeats.
        shell = subprocess.Popen(
            ["bash", "-c", options.command],
            cwd=home,
            env=environment,
            stdout=subprocess.PIPE,
            process_group=0,
        )
        output = shell.communicate()[0]
        with contextlib.suppress(ProcessLookupError):
            os.killpg(shell.pid, signal.SIGHUP)
    if options.output_directory:
        noise = b"Warning: Permanently added a host key\n"
        Path(options.output_directory, f"{rank}.log").write_bytes(noise + output + noise)
    return shell.returncode


def pip3(arguments):
    add_program(Path(arguments[arguments.index("--target") + 1]), "uv")


def uv(arguments):
    add_program(Path(arguments[-1]), "pip")


def pip(arguments):
    if arguments[0] != "install":
        return 0
    log("installed", requirement=arguments[-1])
    add_program(Path.home() / ".summjax/venv", "summjax")
    return next_in("pip failures", 0)


def add_program(prefix, name):
    (prefix / "bin").mkdir(parents=True, exist_ok=True)
    shutil.copy(WORLD / "programs" / name, prefix / "bin")


def sbatch(arguments):
    """Runs the job at once, from a copy of its script, and again each time that it is requeued."""
    valued = (
        "job-name nodes ntasks-per-node gpus-per-node cpus-per-task time signal open-mode export partition"
    )
    options = parse(arguments, valued, "requeue", script=argparse.REMAINDER)
    log("sbatch", **vars(options))
    script = shutil.copy(options.script[0], WORLD / "slurm_script")
    tasks = int(options.nodes) * int(options.ntasks_per_node)
    environment = {**os.environ, "SLURM_JOB_ID": "42", "SLURM_NTASKS": str(tasks)}
    for turn in range(10):
        (WORLD / "job").write_text("JobState=RUNNING Reason=None\n   PreemptTime=None")
        status = subprocess.call([script, *options.script[1:]], env=environment)
        log("job ended", status=status)
        if len(events("requeued")) == turn or not options.requeue:
            break
        environment["SLURM_RESTART_COUNT"] = str(turn + 1)


def srun(arguments):
    options = parse(arguments, "kill-on-bad-exit wait cpus-per-task", "label", command=argparse.REMAINDER)
    log("srun", pid=os.getpid(), batch=os.getppid())
    ranks = range(int(os.environ["SLURM_NTASKS"]))
    signal.signal(signal.SIGTERM, lambda *_: signal_tasks(signal.SIGKILL))
    tasks = [subprocess.Popen(options.command, env={**os.environ, "RANK": str(rank)}) for rank in ranks]
    while all(task.poll() is None for task in tasks):
        time.sleep(0.02)
    for task in tasks:
        try:
            task.wait(float(options.wait) if options.kill_on_bad_exit == "0" else 0)
        except subprocess.TimeoutExpired:
            task.terminate()
    return max(status if status >= 0 else 128 - status for status in (task.wait() for task in tasks))


def signal_tasks(number):
    for task in events("started")[-int(os.environ["SLURM_NTASKS"]) :]:
        os.kill(task["pid"], number)


def scancel(arguments):
    assert arguments == ["--signal=TERM", "42"]
    signal_tasks(signal.SIGTERM)


def scontrol(arguments):
    if arguments == ["requeue", "42"]:
        log("requeued", saves=len(events("saved")))
    else:
        assert arguments == ["show", "job", "42"]
        print("JobId=42 JobName=summjax\n   " + (WORLD / "job").read_text())


def sudo(arguments):
    log("sudo", arguments=arguments)


if __name__ == "__main__":
    sys.exit(globals()[sys.argv[1].replace("-", "_")](sys.argv[2:]))
