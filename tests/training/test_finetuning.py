import shutil
from pathlib import Path

import numpy as np
import pytest

import summjax
from summjax import InputError
from summjax.data.corpus import Corpus
from summjax.runs.config import Config
from summjax.runs.config_files import read_config
from summjax.runs.migrations import upgraded_config
from summjax.training.changes import same_pretrained
from summjax.training.finetuning import complete_config, training_data
from tests.helpers import write_pairs
from tests.pretrained.tiny import write_t5
from tests.training.runs import logged

pytest.importorskip("tokenizers")

PAIRS = [("a b c d", "j i"), ("e f g", "h c a"), ("j " * 30, "b")]
QUICK = {
    "precision": "float32",
    "model.dropout": 0,
    "data.max_source_length": 12,
    "data.source_buckets": 1,
    "data.target_buckets": 1,
    "training.log_every": 1,
    "training.rouge_examples": 0,
    "optimizer.learning_rate": 0.03,
    "optimizer.warmup_steps": 0,
    "decoding.max_length": 6,
}


@pytest.fixture
def train(tmp_path):
    (tmp_path / "t5").mkdir()
    write_t5(tmp_path / "t5")
    write_pairs(tmp_path / "data/train.jsonl", PAIRS)

    def train(steps, changes=None):
        places = (tmp_path / name for name in ("t5", "data", "run"))
        return summjax.train(*places, steps=steps, overrides=QUICK | (changes or {}), devices=1)

    return train


def test_training_starts_from_the_pretrained_weights_and_its_export_stands_alone(train, tmp_path, caplog):
    caplog.set_level("INFO", "summjax")
    train(1, {"optimizer.learning_rate": 1e-9})
    assert "1 sources cut to 12 tokens" in caplog.text
    before, after = (summjax.load(tmp_path / name, devices=1, precision="float32") for name in ("t5", "run"))
    np.testing.assert_allclose(after.params["embedding"], before.params["embedding"], atol=1e-6)

    train(250)
    assert logged(tmp_path / "run", "train")[-1][1] < 0.1
    summjax.export(tmp_path / "run", tmp_path / "export")
    for name in ("t5", "run"):
        shutil.rmtree(tmp_path / name)
    assert summjax.load(tmp_path / "export", devices=1).summarize(dict(PAIRS)) == list(dict(PAIRS).values())
    timings = summjax.bench(
        tmp_path / "export", tmp_path / "data", batch_sizes=[1], beam_sizes=[1], only="decoding"
    )
    assert timings["decoding"][0]["mfu"] > 0


def test_the_shape_of_a_pretrained_model_cannot_change(train, tmp_path):
    with pytest.raises(InputError, match=r"don't allow model.encoder_layers: 1 -> 2"):
        train(1, {"model.encoder_layers": 2})
    assert not (tmp_path / "run").exists()


def test_a_stored_config_that_names_no_shortlist_gets_the_pretrained_models(tmp_path):
    config = complete_config(read_config(write_t5(tmp_path / "t5"), QUICK))
    stored = config.model_dump(exclude={"decoding": {"shortlist"}})
    assert Config.parse(upgraded_config(stored), "stored") == config
    assert config.decoding.shortlist > Config().decoding.shortlist


def test_sources_that_the_tokenizer_cannot_read_get_a_warning(tmp_path, caplog):
    config = complete_config(read_config(write_t5(tmp_path / "t5"), QUICK))
    training_data(Corpus.open(write_pairs(tmp_path / "data/train.jsonl", [("雨 停 了", "a")]).parent), config)
    assert "50% of the sources' tokens are unknown" in caplog.text


def test_a_run_resumes_from_the_same_folder_by_another_path(tmp_path, monkeypatch):
    def is_same(before):
        return same_pretrained(
            upgraded_config({"pretrained": str(before)})["pretrained"], str(tmp_path / "t5")
        )

    monkeypatch.chdir(tmp_path)
    for name in ("t5", "other/t5"):
        Path(name).mkdir(parents=True)
    assert all(map(is_same, ("./t5", tmp_path / "before_a_move/t5")))
    assert not any(map(is_same, ("other/t5", tmp_path / "other/t5", "owner/t5")))


def test_a_run_keeps_its_settings_and_refuses_another_pretrained_model(train, tmp_path):
    train(1, {"decoding.beam_size": 3})
    before, places = summjax.resolve_config(tmp_path / "run"), (tmp_path / "data", tmp_path / "run")
    summjax.train(tmp_path / "t5", *places, steps=2, devices=1)
    assert summjax.resolve_config(tmp_path / "run") == before
    with pytest.raises(InputError, match=r"pretrained: .*t5 -> .*other"):
        summjax.train(write_t5(tmp_path / "other"), *places, overrides=QUICK, devices=1)
