import itertools
import re
import shutil
import signal
import struct

import jax
import numpy as np
import pytest
from tensorboardX.proto.event_pb2 import Event

import summjax
from summjax import InputError
from summjax.data.generated import generated_pairs, write_generated_corpus
from summjax.runs.checkpoints import Checkpoints
from summjax.training.lock import exclusive
from summjax.training.loop import Trainer
from tests.helpers import assert_trees_close, write_pairs
from tests.training.runs import logged, weights

QUICK = {"precision": "float32", "model.dropout": 0.1, "training.rouge_examples": 0, "training.log_every": 1}
COVERAGE = {"model.coverage": True, "model.coverage_from": 10}


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    """Six batches an epoch."""
    return write_generated_corpus(tmp_path_factory.mktemp("small"), train=90, held_out=13)


@pytest.fixture
def train(corpus, tmp_path):
    def train(steps, changes=None, name="run", devices=1, data=corpus, **options):
        overrides = QUICK | (changes or {})
        return summjax.train(
            "demo", data, tmp_path / name, steps=steps, overrides=overrides, devices=devices, **options
        )

    return train


def snapshot(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def before_step(monkeypatch, step, action):
    update = Trainer._update

    def intercepted(self, batch):
        if self.progress.step + 1 == step:
            action(self)
        update(self, batch)

    monkeypatch.setattr(Trainer, "_update", intercepted)


def test_resuming_across_an_epoch_and_the_coverage_switch_is_bit_for_bit(train, tmp_path):
    unbroken = train(
        20, COVERAGE | {"training.checkpoint_every": 7, "training.keep_checkpoints": 9}, "unbroken"
    )
    train(7)
    assert_trees_close(weights(tmp_path / "unbroken", 7), weights(tmp_path / "run", 7), 0)
    train(12, COVERAGE)
    resumed = train(20, COVERAGE)
    assert_trees_close(weights(tmp_path / "run", 20), weights(tmp_path / "unbroken", 20), 0)
    assert logged(tmp_path / "run", "train") == logged(tmp_path / "unbroken", "train")
    assert (resumed["examples"], resumed["validation_loss"]) == (
        unbroken["examples"],
        unbroken["validation_loss"],
    )
    assert [step for step, loss in logged(tmp_path / "run", "train", "coverage_loss") if loss] == list(
        range(11, 21)
    )


def test_steps_between_log_lines_are_logged_at_a_new_phase_and_at_the_end(train, tmp_path):
    train(13, COVERAGE | {"training.log_every": 4})
    assert [step for step, _ in logged(tmp_path / "run", "train")] == [4, 8, 10, 12, 13]


def test_queued_steps_as_on_an_accelerator_change_nothing(train, tmp_path, monkeypatch):
    options = COVERAGE | {"training.checkpoint_every": 8}
    expected = train(13, options, "waiting")
    for module in ("training.loop", "devices.runtime"):
        monkeypatch.setattr(f"summjax.{module}.calls_in_flight", lambda: 2)
    assert train(13, options)["validation_loss"] == expected["validation_loss"]
    assert logged(tmp_path / "run", "train") == logged(tmp_path / "waiting", "train")
    assert_trees_close(weights(tmp_path / "run", 8), weights(tmp_path / "waiting", 8), 0)


def test_coverage_starts_where_the_plain_model_left_off(train, tmp_path, caplog):
    caplog.set_level("INFO", "summjax")
    train(11, name="plain")
    train(10)
    train(11, {"model.coverage": True})
    assert "Adding the weights: coverage" in caplog.text
    assert logged(tmp_path / "run", "train")[-1][1] == pytest.approx(
        logged(tmp_path / "plain", "train")[-1][1], rel=1e-5
    )
    assert np.abs(summjax.load(tmp_path / "run").params["coverage"]).min() > 0
    with pytest.raises(InputError, match="lacks: coverage"):
        train(12, {"model.coverage": False})


def test_eight_devices_give_the_same_losses_and_checkpoints_move_between_meshes(train, tmp_path):
    uneven = {"training.batch_size": 13}
    one, eight = train(8, uneven, "one"), train(8, uneven, "eight", devices=None)
    np.testing.assert_allclose(
        logged(tmp_path / "eight", "train"), logged(tmp_path / "one", "train"), rtol=1e-4
    )
    assert eight["validation_loss"] == pytest.approx(one["validation_loss"], rel=1e-4)
    assert logged(tmp_path / "eight", "validation", "examples") == [(8, 13)]
    assert train(9, uneven, "eight")["validation_loss"] == pytest.approx(
        train(9, uneven, "one", devices=None)["validation_loss"], rel=1e-4
    )


def test_keeps_the_best_and_the_latest_and_stops_early(train, tmp_path, monkeypatch, caplog):
    losses = iter([3.0, 1.0, 2.0, 2.5, 2.0])
    monkeypatch.setattr("summjax.training.validation.Validator.__call__", lambda *_: {"loss": next(losses)})
    options = {"training.validate_every": 2, "training.checkpoint_every": 1, "training.patience": 3}
    result = train(50, options)
    assert (result["steps"], result["best_step"], result["stopped_by"]) == (10, 4, "patience")
    assert Checkpoints(tmp_path / "run").steps() == [4, 9, 10]
    assert_trees_close(jax.device_get(summjax.load(tmp_path / "run").params), weights(tmp_path / "run", 4), 0)
    assert train(50, options) == result
    assert "Nothing to do: the run has ended at step 10; raise training.patience" in caplog.text


def test_a_worse_continuation_never_costs_the_best_checkpoint(train, tmp_path, monkeypatch):
    losses = itertools.count(1.0)
    monkeypatch.setattr("summjax.training.validation.Validator.__call__", lambda *_: {"loss": next(losses)})
    options = {"training.keep_checkpoints": 1}
    train(2, options)
    assert (
        train(4, options | {"model.coverage_weight": 0.5, "optimizer.learning_rate": 0.005})["best_step"] == 2
    )
    assert train(6, options | {"training.validation_examples": 5})["best_step"] == 6
    assert Checkpoints(tmp_path / "run").steps() == [2, 6]


def test_a_time_budget_stops_the_run_and_completes_its_schedule(train, tmp_path):
    annealing = {"optimizer.schedule": "linear", "optimizer.decay_within_minutes": True}
    result = train(10**6, annealing, minutes=1e-9)
    assert (result["steps"], result["stopped_by"], result["best_step"]) == (1, "minutes", 1)
    assert logged(tmp_path / "run", "train", "learning_rate") == [(1, pytest.approx(0.005 * 0.01, rel=1e-4))]


def test_a_non_finite_step_stops_the_run_and_is_never_saved(train, tmp_path, monkeypatch):
    def poison(trainer):
        trainer.state.params["score"] *= np.nan

    with monkeypatch.context() as patch:
        before_step(patch, 7, poison)
        with pytest.raises(
            InputError, match=r"step 7 has a loss or gradient that is not finite \(training lines \d+"
        ):
            train(20, {"training.checkpoint_every": 1})
    assert Checkpoints(tmp_path / "run").steps() == [5, 6]
    assert np.isfinite(train(8)["validation_loss"])


def test_an_interrupt_saves_first(train, tmp_path, monkeypatch):
    signal.signal(signal.SIGINT, signal.default_int_handler)  # A shell's background jobs start without it.
    before_step(monkeypatch, 4, lambda _: signal.raise_signal(signal.SIGINT))
    with pytest.raises(KeyboardInterrupt):
        train(20)
    assert Checkpoints(tmp_path / "run").steps() == [4]


def test_a_damaged_checkpoint_gives_way_to_the_one_before(train, tmp_path, caplog):
    train(6, {"training.checkpoint_every": 2})
    expected = weights(tmp_path / "run", 6)
    files = [path for path in (tmp_path / "run/checkpoints/6/params").rglob("*") if path.is_file()]
    max(files, key=lambda path: path.stat().st_size).write_bytes(b"cut")
    train(6)
    assert re.search(r"checkpoints/6 can't be read .*; using step 4 instead", caplog.text)
    assert_trees_close(weights(tmp_path / "run", 6), expected, 0)
    assert [step for step, _ in logged(tmp_path / "run", "train")] == [1, 2, 3, 4, 5, 6]


def test_a_changed_model_or_data_set_or_a_second_trainer_is_refused_without_harm(train, tmp_path, toy_corpus):
    train(2)
    before = snapshot(tmp_path / "run")
    with pytest.raises(InputError, match=r"model.decoder_size: 64 -> 8\n  optimizer.name: adam -> sgd"):
        train(4, {"model.decoder_size": 8, "optimizer.name": "sgd"})
    with pytest.raises(InputError, match=r"data: .*90 training pairs.* -> .*600 training pairs"):
        train(4, data=toy_corpus)
    with exclusive(tmp_path / "run"), pytest.raises(InputError, match="another process is training"):
        train(4)
    assert snapshot(tmp_path / "run") == before


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda words: [words[1], words[0], *words[2:]], "not the vocabulary that this run was trained with"),
        (lambda words: [words[0], "", *words[1:]], "line 2: is blank"),
        (lambda words: [*words[:2], *words], "line 3: repeats .* from line 1"),
    ],
)
def test_a_changed_vocabulary_is_refused(toy_run, tmp_path, change, message):
    path = shutil.copytree(toy_run, tmp_path / "moved") / "vocabulary.txt"
    path.write_text("\n".join(change(path.read_text().split())))
    with pytest.raises(InputError, match=message):
        summjax.load(tmp_path / "moved")


def test_tensorboard_gets_the_same_metrics(toy_run):
    (path,) = (toy_run / "tensorboard").iterdir()
    data, scalars = path.read_bytes(), {}
    while data:  # A record is its length, a checksum, the event and another checksum.
        (size,) = struct.unpack_from("<Q", data)
        event, data = Event.FromString(data[12 : 12 + size]), data[16 + size :]
        scalars |= {(event.step, value.tag): value.simple_value for value in event.summary.value}
    for split, key in (("train", "loss"), ("validation", "rouge1")):
        step, value = logged(toy_run, split, key)[-1]
        assert scalars[step, f"{split}/{key}"] == pytest.approx(value)


def test_mostly_unknown_words_and_a_missing_validation_split_are_reported(train, tmp_path, caplog):
    odd_words = ("\ufeff \0 " * 30, "a")
    write_pairs(
        tmp_path / "data/train.jsonl", [odd_words, *(pair.values() for pair in generated_pairs(16, 0))]
    )
    result = train(1, {"data.vocabulary_size": 6}, data=tmp_path / "data")
    assert "many words are unknown" in caplog.text
    assert "no validation pairs" in caplog.text
    assert result["validation_loss"] is None
    assert summjax.load(tmp_path / "run").model.vocabulary_size == 6
