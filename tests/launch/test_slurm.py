import os
import signal

import pytest

JOB = ["--time", "4:00:00", "--gpus-per-node", "2"]
PREEMPTED = "JobState=RUNNING Reason=None\n   PreemptTime=2030-01-01T00:00:00"


def ends(world):
    return [event["status"] for event in world.events("job ended")]


def warn_of_time_limit(world, turn):
    world.wait_for("started", 2 * turn)
    assert world.events("sbatch")[0]["signal"] == "B:USR1@300"
    os.kill(world.events("srun")[-1]["batch"], signal.SIGUSR1)


@pytest.mark.parametrize("shell", [None, "sh", "bash"])
def test_every_task_gets_the_arguments(world, awkward, shell):
    options = [*JOB, "--nodes", "2", "--sbatch=--partition=$(touch expanded) x"]
    if shell:
        world.run_printed(shell, "slurm", *options, "--dry-run", "--", *awkward)
    else:
        assert world.run("slurm", *options, "--", *awkward)[0] == 0
    assert [task["arguments"] for task in world.events("started")] == [awkward] * 4
    (job,) = world.events("sbatch")
    assert (job["gpus_per_node"], job["partition"], job["open_mode"]) == (
        "2",
        "$(touch expanded) x",
        "append",
    )
    assert ends(world) == [0]


def test_a_job_saves_and_requeues_at_its_limit_and_on_preemption(world):
    world.plan(["wait", "wait"], ["wait", "wait"])
    launcher = world.start("slurm", *JOB, "--", "train")
    warn_of_time_limit(world, 1)
    tasks = world.wait_for("started", 4)[2:]
    (world.folder / "job").write_text(PREEMPTED)
    for task in tasks:  # In its grace time Slurm signals the tasks alone.
        os.kill(task["pid"], signal.SIGTERM)
    world.finish(launcher)
    assert [event["saves"] for event in world.events("requeued")] == [2, 4]
    assert ends(world) == [143, 143, 0]


@pytest.mark.parametrize(
    "record", ["JobState=CANCELLED Reason=None", PREEMPTED.replace("RUNNING", "COMPLETING")]
)
def test_a_job_that_slurm_is_ending_saves_and_leaves_the_rest_to_slurm(world, record):
    world.plan(["wait"], ["wait"])
    launcher = world.start("slurm", *JOB, "--", "train")
    tasks = world.wait_for("started", 2)
    (world.folder / "job").write_text(record)
    for pid in [world.events("srun")[0]["batch"], *(task["pid"] for task in tasks)]:
        os.kill(pid, signal.SIGTERM)
    world.finish(launcher)
    assert (ends(world), len(world.events("saved")), world.events("requeued")) == ([143], 2, [])


def test_a_job_ended_without_a_grace_time_gets_no_save_and_is_left_to_slurm(world):
    world.plan(["wait"], ["wait"])
    launcher = world.start("slurm", *JOB, "--", "train")
    world.wait_for("started", 2)
    for process in ("batch", "pid"):  # Slurm signals everything in the batch step, and so srun too.
        os.kill(world.events("srun")[0][process], signal.SIGTERM)
    world.finish(launcher)
    assert (ends(world), world.events("saved"), world.events("requeued")) == ([137], [], [])


@pytest.mark.parametrize(("other", "status"), [(1, 1), ("wait", 143)])
def test_a_failed_job_is_not_requeued_even_if_srun_ends_its_other_tasks(world, other, status):
    world.plan([1], [other])
    world.run("slurm", *JOB, "--save-seconds", "1" if other == "wait" else "60", "--", "train")
    assert (ends(world), world.events("requeued")) == ([status], [])


def test_requeues_are_limited(world):
    world.plan(["wait"] * 3, ["wait"] * 3)
    launcher = world.start("slurm", *JOB, "--max-requeues", "1", "--", "train")
    warn_of_time_limit(world, 1)
    warn_of_time_limit(world, 2)
    assert "not requeued" in world.finish(launcher)[2]
    assert ends(world) == [143, 143]


@pytest.mark.parametrize(
    ("limit", "accepted"),
    [
        ("6", False),
        ("7", True),
        ("6:00", False),
        ("6:01", True),
        ("0:06:00", False),
        ("0-1", True),
        ("0-0:06", False),
        ("4h", False),
    ],
)
def test_the_time_limit_must_outlast_the_save(world, limit, accepted):
    status, _, log = world.run("slurm", "--time", limit, "--dry-run", "--", "train")
    assert (status == 0, f"--time {limit}" not in log) == (accepted, accepted)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--sbatch=--gpus-per-task=1", "--", "train"], "use --gpus-per-node"),
        (["--sbatch=mem=1G", "--", "train"], "expected one option"),
        (["--", "train", ":"], "another command"),
        (["--", "train"], "summjax is not on PATH"),
    ],
)
def test_mistakes_are_caught_before_the_queue(world, arguments, message):
    (world.folder / "bin/summjax").unlink()
    status, _, log = world.run("slurm", *JOB, *arguments)
    assert status == 1 and message in log and not world.events("sbatch")
