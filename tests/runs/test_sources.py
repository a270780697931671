import json
import shutil

import numpy as np
import pytest

import summjax
from summjax.data.generated import generated_pairs
from summjax.data.source_hashes import source_hashes
from summjax.runs.sources import count_seen, sources_file
from tests.helpers import write_pairs

OWN, NEW = ([pair["source"] for pair in generated_pairs(600, seed)] for seed in (0, 9))


@pytest.fixture(scope="module")
def learner(tmp_path_factory):
    """Trained on a folder with only train.jsonl, which holds `NEW`."""
    folder = tmp_path_factory.mktemp("learner")
    write_pairs(folder / "data/train.jsonl", [(source, source) for source in NEW])
    summjax.train("naive_bayes", folder / "data", folder / "run", overrides={"model.documents": 20})
    return folder / "run"


def test_the_hashes_that_runs_store_never_change():
    assert source_hashes(["A café opened.", "北京"]).tolist() == [12284280735250909829, 7415384723823703956]


def test_evaluate_says_how_many_of_the_scored_examples_a_model_was_trained_on(learner, summjax_command):
    file = learner.parent / "data/train.jsonl"
    _, output, log = summjax_command("evaluate", learner, "lead", "--data", file, "--json")
    trained, lead = map(json.loads, output.splitlines())
    assert trained["seen_in_training"] == trained["count"] > 0
    assert f"{trained['count']} of the {trained['count']} scored examples were seen" in log
    assert "seen_in_training" not in lead


def test_runs_checkpoints_exports_and_pairs_of_models_know_their_own_sources(toy_run, learner, tmp_path):
    sources = [*OWN[:5], f" {OWN[5].upper()}\n", *NEW[:3], "Neither."]
    for name, model in (("neural", toy_run), ("fitted", learner)):
        summjax.export(model, tmp_path / name)
    expected = {toy_run: 6, toy_run / "checkpoints/300": 6, tmp_path / "neural": 6, tmp_path / "fitted": 3}
    expected |= {f"lexrank+{toy_run}": 6, f"{learner}+{toy_run}": 9, "lexrank": None}
    assert {model: count_seen(model, sources) for model in expected} == expected
    assert (count_seen(toy_run, OWN), count_seen(toy_run, NEW)) == (600, 0)


def test_a_source_takes_four_bytes():
    (content,) = sources_file(np.random.default_rng(0).integers(0, 2**64, 10_000, np.uint64)).values()
    assert len(content) == 40_000


def test_a_damaged_record_gives_no_count(learner, tmp_path, caplog):
    (shutil.copytree(learner, tmp_path / "run") / "source_hashes.bin").write_bytes(bytes(40))
    assert count_seen(tmp_path / "run", NEW) is None
    assert "source_hashes.bin: is missing or damaged" in caplog.text
