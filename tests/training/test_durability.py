"""What a run survives: kills, damage, a full disk, and life in a bucket."""

import contextlib
import errno
import resource
import shutil

import jax
import numpy as np
import pytest
from gcsfs.retry import HttpError

import summjax
from benchmarks.kills import kill_repeatedly
from summjax import InputError
from summjax.data.files import as_path
from summjax.runs.checkpoints import Checkpoints
from summjax.training import lock
from summjax.training.checkpointer import Checkpointer
from summjax.training.metrics_log import MetricsLog
from tests.helpers import assert_trees_close
from tests.training.runs import logged, weights

QUICK = {
    "precision": "float32",
    "data.source_buckets": 1,
    "data.target_buckets": 1,
    "training.rouge_examples": 0,
    "training.checkpoint_every": 2,
    "training.log_every": 1,
}


@pytest.fixture
def train(toy_corpus):
    return lambda run, steps: summjax.train("demo", toy_corpus, run, steps=steps, overrides=QUICK, devices=1)


@contextlib.contextmanager
def files_limited_to(size):
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


def test_kills_during_and_between_saves_change_no_bit(tmp_path, monkeypatch):
    monkeypatch.setenv("JAX_NUM_CPU_DEVICES", "1")
    steps = [step for _, _, step in kill_repeatedly(tmp_path, kills=3)]
    assert steps == sorted(set(steps))
    assert logged(tmp_path / "broken", "train") == logged(tmp_path / "unbroken", "train")
    assert all(path.name.isdecimal() for path in (tmp_path / "broken/checkpoints").iterdir())


def test_a_full_disk_stops_the_run_and_keeps_its_checkpoints(train, tmp_path):
    train(tmp_path, 2)
    before = weights(tmp_path, 2)
    with (
        files_limited_to(20_000),
        pytest.raises(InputError, match=r"save step 4 \(File too large\); earlier"),
    ):
        train(tmp_path, 4)
    assert [path.name for path in (tmp_path / "checkpoints").iterdir()] == ["2"]
    assert_trees_close(weights(tmp_path, 2), before, 0)
    assert train(tmp_path, 4)["steps"] == 4


def test_a_full_disk_under_the_metrics_names_the_run(tmp_path):
    with pytest.raises(OSError) as error, files_limited_to(1000), MetricsLog(tmp_path, 0) as log:
        for step in range(100):
            log.record(step, "train", {"loss": 1.0})
    assert (error.value.filename, error.value.strerror) == (str(tmp_path), "File too large")


def test_arrays_that_read_well_but_are_not_those_saved_count_as_damage(train, tmp_path, caplog):
    train(tmp_path, 4)
    expected, checkpoints = weights(tmp_path, 4), tmp_path / "checkpoints"
    shutil.rmtree(checkpoints / "4/optimizer")
    shutil.copytree(checkpoints / "2/optimizer", checkpoints / "4/optimizer")
    train(tmp_path, 4)
    assert "its arrays are not those that were saved); using step 2 instead" in caplog.text
    assert_trees_close(weights(tmp_path, 4), expected, 0)


@pytest.mark.parametrize(
    "error", [RuntimeError("RESOURCE_EXHAUSTED"), OSError(errno.ESTALE, "stale"), HttpError({"code": 503})]
)
def test_a_lack_of_memory_or_network_is_not_taken_for_damage(train, tmp_path, monkeypatch, error):
    train(tmp_path, 4)

    def fail(self, step, *part):
        raise error if step == 4 else AssertionError

    monkeypatch.setattr(Checkpointer, "_restore", fail)
    with pytest.raises(InputError, match=r"checkpoints/4 can't be read"):
        train(tmp_path, 6)
    assert Checkpoints(tmp_path).steps() == [2, 4]


def test_a_run_in_a_bucket_resumes_past_an_unfinished_save_and_exports(train, tmp_path, bucket, monkeypatch):
    monkeypatch.setattr(lock, "_RENEWAL_SECONDS", 0.2)
    run = as_path(f"{bucket}/run")
    train(str(run), 4)
    (run / "checkpoints/4/commit_success.txt").unlink()
    (run / ".lock").write_text("a trainer that was killed")
    train(str(run), 6)
    train(tmp_path / "local", 6)
    assert sorted(path.name for path in (run / "checkpoints").iterdir()) == ["4", "6"]
    assert logged(run, "train") == logged(tmp_path / "local", "train")
    summjax.export(f"{run}/checkpoints/6", f"{bucket}/export")
    exported = jax.device_get(summjax.load(f"{bucket}/export", devices=1).params)
    assert_trees_close(exported, weights(tmp_path / "local", 6), 0)
    assert np.isfinite(logged(run, "validation")[-1][1])


def test_a_lease_keeps_a_second_trainer_out_and_tells_its_holder_when_it_is_lost(bucket, monkeypatch):
    monkeypatch.setattr(lock, "_RENEWAL_SECONDS", 0.3)
    run = as_path(f"{bucket}/run")
    with lock.exclusive(run) as check:
        with pytest.raises(InputError, match="another process is training"), lock.exclusive(run):
            pass
        check()
        (run / ".lock").write_text("another trainer")
        with pytest.raises(InputError, match="another process is training"):
            check()
    assert (run / ".lock").read_text() == "another trainer"
