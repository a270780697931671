import json
import os
import signal
import tarfile

import pytest

POD = ["pod", "--zone", "zone-a"]
KIND = ["--accelerator-type", "v5litepod-16", "--spot"]
QUICKLY = ["--poll-seconds", "0.05"]
TRAIN = ["--", "train", "demo", "gs://b/data", "gs://b/run"]
SUPERVISE = ["tpu", "supervise", *POD, *KIND, *QUICKLY]


def history(world):
    return [event["name"] for event in world.events("create", "delete")]


def change_node(world, **changes):
    world.leave("node", json.loads((world.folder / "node").read_text()) | changes)


def power_off(processes):
    for process in processes:
        os.killpg(process["parent"], signal.SIGKILL)


def start_waiting(world, *options, lives=1):
    world.plan(["wait"] * lives, ["wait"] * lives)
    launcher = world.start(*SUPERVISE, *options, *TRAIN)
    processes = world.wait_for("started", 2)
    for line in launcher.stderr:
        if line.startswith("[1] rank 1"):
            break
    return launcher, processes


@pytest.mark.parametrize("shell", ["sh", "bash"])
def test_the_printed_commands_run_the_arguments_on_every_worker(world, awkward, shell):
    awkward = ["evaluate", *awkward]
    options = [*POD, *KIND, "--env", "A=$(touch expanded) b", "--dry-run"]
    script = world.run_printed(shell, "tpu", "supervise", *options, "--", *awkward)
    processes = world.wait_for("started", 2)
    assert {process["rank"]: process["arguments"] for process in processes} == {0: awkward, 1: awkward}
    assert {process["environment"]["A"] for process in processes} == {"$(touch expanded) b"}
    assert "tpu-vm delete pod" in script and history(world) == ["create"]


def test_the_steps_one_at_a_time(world, awkward):
    (world.folder / "-my config.yaml").write_text("extends: demo")
    setup = ["setup", *POD, "--copy=-my config.yaml", "--extras", "tpu,tfds"]
    world.run_printed(
        "sh", "tpu", "create", *POD, *KIND, "--project=p", "--create-flag=--network=n", "--dry-run"
    )
    (created,) = world.events("create")
    assert [created[key] for key in ("version", "spot", "project", "network")] == [
        "v2-alpha-tpuv5-lite",
        True,
        "p",
        "n",
    ]
    assert "run setup first" in world.run("tpu", "run", *POD, *QUICKLY, *TRAIN)[2]

    assert world.run("tpu", *setup)[0] == 0
    archive = world.folder / "worker 1/summjax.tar.gz"
    assert world.events("installed")[1]["requirement"] == f"summjax[tpu,tfds] @ {archive.as_uri()}"
    with tarfile.open(archive) as packed:
        assert {"pyproject.toml", "README.md", "summjax/api/__init__.py", "configs/demo.yaml"} < set(
            packed.getnames()
        )
    assert (world.folder / "worker 1/-my config.yaml").read_text() == "extends: demo"
    world.run_printed("sh", "tpu", *setup, "--git", "https://example.com/a.git@v1&$x", "--dry-run")
    assert world.events("installed")[-1]["requirement"].endswith(" @ git+https://example.com/a.git@v1&$x")

    status, output, log = world.run("tpu", "run", *POD, *QUICKLY, "--", *awkward)
    assert (status, output) == (0, "the result\n")
    assert log.count("[1] rank 1 is à l'œuvre\n") == 1 and "may be billed" in log
    assert [process["arguments"] for process in world.events("started")] == [awkward] * 2
    assert world.run("tpu", "delete", *POD)[0] == 0
    assert history(world) == ["create", "delete"]


def test_a_preempted_pod_is_replaced_once_there_is_capacity(world):
    world.leave("create failures", ["There is no more capacity in the zone", None, "an internal error"])
    launcher, processes = start_waiting(world)
    change_node(world, state="PREEMPTED")
    power_off(processes)
    assert world.finish(launcher)[:2] == (0, "the result\n")
    assert history(world) == ["create", "create", "delete", "create", "create", "delete"]
    assert [process["arguments"] for process in world.events("started")] == [TRAIN[1:]] * 4


def test_a_rebooted_worker_restarts_the_job_on_the_same_pod_a_limited_number_of_times(world):
    launcher, processes = start_waiting(world, "--max-restarts", "1", lives=2)
    power_off(processes[:1])
    os.kill(world.wait_for("started", 4)[2]["pid"], signal.SIGTERM)
    status, _, log = world.finish(launcher)
    assert status == 1 and "giving up after 1 restarts" in log
    assert (history(world), len(world.events("started"))) == (["create", "delete"], 4)


def test_the_job_outlives_connections_and_the_launcher(world):
    (world.folder / "every connection drops once").touch()
    launcher, _ = start_waiting(world)
    launcher.send_signal(signal.SIGHUP)
    status, _, log = world.finish(launcher)
    assert status == 129 and "may be billed" in log

    status, _, log = world.run(*SUPERVISE, *TRAIN, "--steps", "5")
    assert status == 1 and "running another command" in log
    world.leave("scp failures", ["no key in the agent"] * 3)
    status, _, log = world.run(*SUPERVISE, *TRAIN)
    assert status == 1 and "may be billed" in log

    world.leave("ssh failures", [255, None, 255, 255])
    launcher = world.start(*SUPERVISE, *TRAIN)
    world.wait_for("ssh", len(world.events("ssh")) + 5)
    world.let_finish()
    assert world.finish(launcher)[:2] == (0, "the result\n")
    assert (history(world), len(world.events("started")), world.events("saved")) == (
        ["create", "delete"],
        2,
        [],
    )


@pytest.mark.parametrize(("options", "deleted"), [([], True), (["--keep"], False)])
def test_a_failure_ends_every_worker_and_the_bill(world, options, deleted):
    world.plan(["wait"], [1])
    status, _, log = world.run(*SUPERVISE, *options, *TRAIN)
    assert status == 1 and "[1] error: it broke" in log and "worker 1 with status 1" in log
    assert (len(world.events("started")), len(world.events("saved"))) == (2, 1)
    assert ("delete" in history(world), "may be billed" not in log) == (deleted, deleted)
    assert "it broke" in (world.folder / "home/.cache/summjax/pods/zone-a/pod/worker-1.log").read_text()


@pytest.mark.parametrize(
    ("failures", "options", "message", "steps"),
    [
        ({"create": ["no such type"]}, [], "no such type", ["create"]),
        ({"create": ["no capacity"] * 9}, ["--capacity-hours", "0"], "no pod after 0 hours", ["create"]),
        ({"pip": [1] * 9}, [], "could not install", ["create", "delete"]),
        ({"ssh": [255] * 9}, ["--patience-minutes", "0"], "could not reach", ["create", "delete"]),
        ({"delete": ["denied"]}, ["--silence-minutes", "0"], "may be billed", ["create", "delete"]),
        ({}, ["--silence-minutes", "0"], "no worker logged anything", ["create", "delete"]),
    ],
)
def test_other_trouble_ends_the_launcher(world, failures, options, message, steps):
    world.plan(["wait"], ["wait"])
    for program, entries in failures.items():
        world.leave(f"{program} failures", entries)
    status, _, log = world.run(*SUPERVISE, *options, *TRAIN)
    assert (status, history(world)) == (1, steps) and message in log


def test_stop_saves_and_is_not_taken_for_a_preemption(world):
    launcher, _ = start_waiting(world)
    assert world.run("tpu", "stop", *POD)[0] == 0
    assert world.finish(launcher)[0] == 143
    assert (history(world), len(world.events("saved"))) == (["create", "delete"], 2)


def test_a_pod_that_its_owner_deletes_stays_deleted(world):
    launcher, _ = start_waiting(world)
    (world.folder / "node").unlink()
    assert world.finish(launcher)[0] == 1
    assert history(world) == ["create"]


def test_someone_elses_pod_is_left_alone(world):
    world.run("tpu", "create", *POD, *KIND)
    change_node(world, description="")
    assert "did not create pod" in world.run(*SUPERVISE, *TRAIN)[2]
    assert not world.events("delete", "scp", "ssh")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (
            ["--", "train", "--steps", "5", "demo", "--json", "gs://b/data", "runs/a"],
            "runs/a would be deleted",
        ),
        (["--", "summarize", "gs://b/run", "--lines", "-o", "out.txt"], "out.txt would be deleted"),
        (["--", "export", "--set", "precision=float32", "gs://b/run", "model"], "model would be deleted"),
        (["--", "train", "demo", "gs://b/data", "s3://b/run"], "s3://b/run can't hold a run"),
        (["--copy", "absent.yaml", *TRAIN], "no such file"),
        (["--accelerator-type", "v99-8", *TRAIN], "name a runtime with --version"),
        (["--git", "me@host:a.git", *TRAIN], "expected an https:// or ssh:// URL"),
    ],
)
def test_mistakes_are_caught_before_anything_is_billed(world, arguments, message):
    status, _, log = world.run(*SUPERVISE, *arguments)
    assert status and message in log and not history(world)
