"""The same commands on two real processes."""

import json
import re
import signal
import socket

import numpy as np
import pytest

import summjax
from summjax.data.generated import generated_pairs, write_generated_corpus
from summjax.runs.checkpoints import Checkpoints
from tests.processes import finish, free_port, start, start_hosts, wait_until
from tests.training.runs import logged

# Seven rows on eight devices are uneven shares, and an epoch's last batch leaves the second host nothing.
SETTINGS = [
    *("precision=float32", "model.dropout=0.1", "data.source_buckets=2", "data.target_buckets=1"),
    *("training.batch_size=7", "training.log_every=1", "training.rouge_examples=3", "decoding.max_length=6"),
]


def flags(*settings):
    return [part for setting in (*SETTINGS, *settings) for part in ("--set", setting)]


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    return write_generated_corpus(tmp_path_factory.mktemp("uneven"), train=30, held_out=9)


def test_two_hosts_of_four_devices_train_as_one_device_does_and_one_takes_over(corpus, tmp_path):
    command = ["train", "demo", corpus, tmp_path / "two", "--steps", 8, "--json", *flags("mesh.model=2")]
    (status, output, log), second = finish(start_hosts(command, devices=(4, 4)))
    assert status == 0, log
    assert second[:2] == (0, "")
    alone = summjax.train("demo", corpus, tmp_path / "one", steps=8, overrides=SETTINGS, devices=1)
    assert json.loads(output)["examples"] == alone["examples"]
    for name in ("one", "two"):
        summjax.train("demo", corpus, tmp_path / name, steps=10, overrides=SETTINGS, devices=1)
    for split, key in [("train", "loss"), *(("validation", key) for key in ("loss", "rouge1", "examples"))]:
        two, one = (logged(tmp_path / name, split, key) for name in ("two", "one"))
        np.testing.assert_allclose(two, one, rtol=1e-4)


def test_one_host_writes_the_same_summaries_in_input_order(toy_run, tmp_path):
    texts = [pair["source"] for pair in generated_pairs(6, 5)]
    texts[1:3] = "", texts[2].replace(" ", "\n", 1)
    (tmp_path / "in.jsonl").write_text("".join(json.dumps({"source": text}) + "\n" for text in texts[:5]))
    command = ["summarize", toy_run, tmp_path / "in.jsonl", "-o", tmp_path / "out.txt"]
    assert [result[:2] for result in finish(start_hosts(command, devices=(4, 4)))] == [(0, "")] * 2
    expected = summjax.load(toy_run, devices=1).summarize(texts[:5])
    assert (tmp_path / "out.txt").read_text().splitlines() == expected
    assert sorted(path.name for path in tmp_path.iterdir()) == ["in.jsonl", "out.txt"]


def test_under_slurm_no_flags_are_needed_and_a_host_may_have_no_examples(corpus):
    port = str(free_port())
    step = {
        "SLURM_JOB_ID": "1",
        "SLURM_STEP_NODELIST": "127.0.0.1",
        "SLURM_NTASKS": "2",
        "SLURM_LOCALID": "0",
    }
    step |= {"JAX_COORDINATOR_PORT": port, "JAX_COORDINATOR_BIND_ADDRESS": f"127.0.0.1:{port}"}
    command = ["-m", "summjax", "evaluate", "lead", "--data", corpus, "--limit", 1, "--json"]
    first, second = finish([start(*command, environment=step | {"SLURM_PROCID": str(n)}) for n in range(2)])
    assert second[:2] == (0, "")
    assert json.loads(first[1]) == json.loads(json.dumps(summjax.evaluate("lead", corpus, limit=1)[0]))


def test_hosts_stop_together_on_a_signal_or_the_clock_and_a_dead_one_ends_the_other(corpus, tmp_path):
    run = tmp_path / "run"
    quick = flags("training.rouge_examples=0", "data.source_buckets=1", "training.validate_every=1000000")
    command = ["train", "demo", corpus, run, "--steps", 10**6, "--host-timeout", 120, *quick]

    def until_training(processes):
        before = logged(run, "train")
        wait_until(lambda: len(logged(run, "train")) > len(before) + 3, processes)
        return processes

    processes = until_training(start_hosts(command))
    processes[1].send_signal(signal.SIGTERM)
    assert [status for status, *_ in finish(processes)] == [128 + signal.SIGTERM] * 2
    (saved,) = Checkpoints(run).steps()
    assert saved == logged(run, "train")[-1][0]

    (status, output, _), second = finish(start_hosts([*command, "--minutes", 1e-6, "--json"]))
    assert (status, second[0]) == (0, 0)
    assert (json.loads(output)["stopped_by"], json.loads(output)["steps"]) == ("minutes", saved + 1)

    processes = until_training(start_hosts(command))
    processes[1].kill()
    status, _, log = finish(processes)[0]
    assert status in (1, -signal.SIGABRT)
    assert re.search("lost the connection to another host|stopped sending heartbeats", log), log
    assert "Traceback" not in log


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        ("run", "host 1 doesn't see the same folder as host 0"),
        ("data", "host 1: .*missing: no such file or folder"),
        ("seed", "hosts 0 and 1 differ in their config"),
    ],
)
def test_a_mistake_on_one_host_ends_both_with_its_cause(corpus, tmp_path, mistake, message):
    data, run, seed = (
        (tmp_path / "missing" if mistake == "data" else corpus),
        tmp_path / mistake,
        mistake == "seed",
    )
    shared = ["--host-timeout", 40, *flags()]
    first = ["train", "demo", corpus, tmp_path / (mistake if mistake != "run" else "other"), *shared]
    for status, output, log in finish(
        start_hosts(first, ["train", "demo", data, run, *shared, "--set", f"training.seed={seed:d}"])
    ):
        assert (status, output) == (1, "")
        assert re.search(f"^error: .*{message}", log, re.MULTILINE), log
        assert "Traceback" not in log


def test_a_host_left_alone_says_so(corpus):
    job = [
        "--coordinator",
        f"127.0.0.1:{free_port()}",
        "--processes",
        2,
        "--process-id",
        0,
        "--host-timeout",
        1,
    ]
    ((status, _, log),) = finish([start("-m", "summjax", "evaluate", "lead", "--data", corpus, *job)])
    assert status == 1
    assert "not every host joined within 1 s" in log


def test_a_port_in_use_is_named(corpus):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        job = ["--coordinator", f"127.0.0.1:{taken.getsockname()[1]}", "--processes", 2, "--process-id", 0]
        ((status, _, log),) = finish([start("-m", "summjax", "evaluate", "lead", "--data", corpus, *job)])
    assert status == 1
    assert re.search(r"can't listen on port \d+: Address already in use", log)


def test_a_stalled_host_makes_the_other_time_out():
    program = (
        "import sys, time; from summjax.devices import hosts\n"
        "with hosts.join_hosts(sys.argv[1], 2, int(sys.argv[2])):\n"
        "    hosts.messages.set_timeout(1); time.sleep(200 * hosts.index()); hosts.all_gather(0, 'saving')"
    )
    address = f"127.0.0.1:{free_port()}"
    for status, _, log in finish([start("-c", program, address, host) for host in range(2)]):
        assert status == 1
        assert "another host kept this one waiting for 1 s (saving)" in log


@pytest.mark.parametrize(
    ("given", "message"),
    [
        (["--processes", 2], "go together"),
        (["--coordinator", "127.0.0.1", "--processes", 2, "--process-id", 0], "must be HOST:PORT"),
        (["--coordinator", "127.0.0.1:9", "--processes", 2, "--process-id", 2], "below --processes 2"),
    ],
)
def test_incomplete_flags_are_refused(summjax_command, corpus, given, message):
    assert message in summjax_command("evaluate", "lead", "--data", corpus, *given)[0]
