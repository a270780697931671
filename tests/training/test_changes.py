"""What a resumed run keeps of its settings."""

import os
import shutil

import pytest

import summjax
from summjax.runs import config_files
from summjax.runs.checkpoints import Checkpoints
from summjax.runs.config import Config, load_config
from summjax.runs.folder import DataIdentity, Manifest, folder_files, write_files
from summjax.training.changes import earlier_run, requested
from tests.training.runs import logged

SET = {"training.keep_checkpoints": 10, "optimizer.learning_rate": 0.001}


@pytest.fixture
def call(tmp_path):
    """Stores what training would, and returns the config that it would train with."""

    def call(config, overrides=()):
        values, files = requested(config, overrides, earlier_run(tmp_path / "run"))
        config = Config.parse(*values)
        (tmp_path / "run").mkdir(exist_ok=True)
        write_files(tmp_path / "run", folder_files(Manifest(DataIdentity("", 0, "")), config, files))
        return config

    return call


def test_resuming_without_set_keeps_the_checkpoints_and_the_learning_rate(toy_corpus, tmp_path):
    quick = {"precision": "float32", "training.checkpoint_every": 1, "training.rouge_examples": 0}
    summjax.train("demo", toy_corpus, tmp_path, steps=3, overrides=SET | quick, devices=1)
    summjax.train("demo", toy_corpus, tmp_path, steps=4, devices=1)
    assert Checkpoints(tmp_path).steps() == [1, 2, 3, 4]
    assert logged(tmp_path, "train", "learning_rate")[-1] == (4, pytest.approx(0.001))


def test_a_new_set_changes_its_own_key_for_good(call, caplog):
    call("demo", SET | {"model.decoder_size": 8})
    expected = load_config("demo", SET | {"model.decoder_size": 8, "training.keep_checkpoints": 5})
    assert call("demo", iter(["training.keep_checkpoints=5"])) == call("demo") == expected
    assert (
        "Keeping the run's own model.decoder_size=8, optimizer.learning_rate=0.001, unlike demo"
        in caplog.text
    )


def test_keys_that_are_edited_added_or_removed_count_and_no_others(call, tmp_path):
    (base := tmp_path / "base.yaml").write_text("extends: demo\ntraining: {seed: 3, log_every: 7}")
    (mine := tmp_path / "mine.yaml").write_text("extends: base.yaml\noptimizer: {clip_norm: null}")
    call(mine, SET | {"training.seed": 4})
    base.write_text("extends: demo\ntraining: {seed: 5}")
    mine.write_text("extends: base.yaml\ntraining: {patience: 2}")
    assert call(mine) == load_config("demo", SET | {"training.seed": 5, "training.patience": 2})
    assert call(mine, {"training.seed": 6}) == call(mine)


def test_a_built_in_config_that_changes_with_a_release_changes_no_run(call, tmp_path, monkeypatch):
    first, built_in = call("demo"), shutil.copytree(config_files._BUILT_IN, tmp_path / "configs")
    monkeypatch.setattr(config_files, "_BUILT_IN", built_in)
    (built_in / "demo.yaml").write_text((built_in / "demo.yaml").read_text().replace("0.005", "0.5"))
    assert call("demo") == first != load_config("demo")


def test_a_config_object_and_the_runs_own_file_count_like_the_name(call, tmp_path):
    first = call("demo", SET)
    assert call(load_config("demo")) == call(tmp_path / "run/config.yaml") == call("demo") == first
    assert call(load_config("demo", {"training.seed": 3})) == load_config(first, {"training.seed": 3})


def test_the_mesh_of_one_machine_does_not_bind_the_next(call):
    call("demo", SET | {"mesh.model": 2})
    assert call("demo") == load_config("demo", SET)


def test_another_model_inherits_nothing(call):
    call("demo", SET)
    assert call("transformer_small") == load_config("transformer_small")


@pytest.mark.parametrize(("saved_since", "rate"), [(False, 0.001), (True, 0.02)])
def test_a_run_with_no_copy_of_its_recipe_takes_only_a_newer_file_for_an_edit(
    call, tmp_path, saved_since, rate
):
    (mine := tmp_path / "mine.yaml").write_text("extends: demo\noptimizer: {learning_rate: 0.02}")
    call(mine, SET)
    (tmp_path / "run/recipe.yaml").unlink()
    os.utime(tmp_path / "run/config.yaml" if saved_since else mine, (0, 0))
    assert call(mine) == load_config("demo", SET | {"optimizer.learning_rate": rate})
