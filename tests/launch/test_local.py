import os
import signal

import pytest


def started(world):
    return sorted(world.events("started"), key=lambda process: process["rank"])


@pytest.mark.parametrize("shell", [None, "sh", "bash"])
def test_every_process_gets_the_arguments_and_its_place(world, awkward, shell):
    options, command = ["-n", "3", "--cpu-devices", "4"], ["--", *awkward, "--", "-file"]
    if shell:
        world.run_printed(shell, "local", *options, "--dry-run", *command)
    else:
        assert world.run("local", *options, *command)[:2] == (0, "the result\n")
    processes = started(world)
    address = processes[0]["arguments"][len(awkward) + 1]
    assert address.startswith("127.0.0.1:")
    assert [process["arguments"] for process in processes] == [
        [*awkward, "--coordinator", address, "--processes", "3", "--process-id", rank, "--", "-file"]
        for rank in "012"
    ]
    assert {process["environment"]["JAX_NUM_CPU_DEVICES"] for process in processes} == {"4"}


@pytest.mark.parametrize(
    ("environment", "devices"),
    [
        ({"GPUS": "3"}, ["0", "1", "2"]),
        ({"GPUS": "8", "CUDA_VISIBLE_DEVICES": "5,7"}, ["0", "1"]),
        ({"GPUS": "8", "CUDA_VISIBLE_DEVICES": ""}, [None, None]),
        ({"GPUS": "8", "JAX_PLATFORMS": "cpu"}, [None, None]),
    ],
)
def test_each_process_gets_one_gpu(world, environment, devices):
    world.environment |= environment
    assert world.run("local", "--", "summjax", "train")[0] == 0
    assert [process["environment"].get("JAX_LOCAL_DEVICE_IDS") for process in started(world)] == devices


def test_every_process_reads_all_of_standard_input(world):
    text = "a line to summarize\n" * 5000  # More than a pipe holds.
    assert world.finish(world.start("local", "-n", "1", "--", "summarize"), text)[0] == 0
    assert world.finish(world.start("local", "--", "summarize"), "short")[0] == 0
    assert [process["input"] for process in world.events("started")] == [text, "short", "short"]


@pytest.mark.parametrize(
    ("number", "status"), [(signal.SIGINT, 130), (signal.SIGTERM, 143), (signal.SIGHUP, 143)]
)
def test_a_signal_to_the_process_group_reaches_each_process_once(world, number, status):
    world.plan(["wait"], ["wait"])
    launcher = world.start("local", "--", "train")
    processes = world.wait_for("started", 2)
    assert launcher.pid not in [os.getpgid(process["pid"]) for process in processes]
    os.killpg(launcher.pid, number)
    assert world.finish(launcher)[0] == status
    assert len(world.events("saved")) == 2


@pytest.mark.parametrize(("other", "grace", "saves"), [("wait", "30", 1), ("hang", "0", 0)])
def test_one_failure_fails_the_whole_and_ends_the_rest(world, other, grace, saves):
    world.plan([other], [3])
    status, output, log = world.run("local", "--grace", grace, "--", "train")
    assert (status, output, len(world.events("saved"))) == (3, "", saves)
    assert "process 1 failed with status 3" in log
    with pytest.raises(ProcessLookupError):
        os.kill(started(world)[0]["pid"], 0)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["-n", "3", "--", "train"], "3 processes need a GPU each, and there are 2"),
        (["-n", "0", "--", "train"], "expected at least 1"),
        (["train", "demo"], "follow --"),
        ([], "give summjax's arguments after --"),
    ],
)
def test_mistakes_are_named(world, arguments, message):
    world.environment["GPUS"] = "2"
    status, _, log = world.run("local", *arguments)
    assert status and message in log and not started(world)
