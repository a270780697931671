"""Runs that users have stored must open in every later release. Never regenerate these files.

The archive holds one tiny model of each kind as release 0.1.0 stored it, their generated data, and
in expected.json what that release made of them.
"""

import json
import shutil
import tarfile
from pathlib import Path

import numpy as np
import pytest

import summjax
from summjax.runs.folder import Manifest
from summjax.text.vocabulary import Numbering
from summjax.training import sentence_store
from tests.training.runs import logged

FORMAT_1 = Path(__file__).with_name("format_1")
WRITERS = ["words", "subwords", "transformer", "fasum", "t5"]
LEARNERS = ["naive_bayes", "decision_tree", "hmm"]


@pytest.fixture
def stored(kind, tmp_path, monkeypatch):
    """A copy of the model's folder, and what is expected of it."""
    if kind.endswith(("t5", "classifier")):
        pytest.importorskip("tokenizers")
    with tarfile.open(Path(__file__).with_name("release_0_1.tar.xz")) as archive:
        archive.extractall(tmp_path, filter="data")
    monkeypatch.chdir(tmp_path)
    return tmp_path / "runs" / kind, json.loads(Path("expected.json").read_text())[kind]


@pytest.mark.parametrize("kind", [*WRITERS, "export_words", "export_t5"])
def test_a_stored_model_writes_the_same_summaries(stored):
    run, expected = stored
    results = list(summjax.load(run, devices=1).stream(expected["sources"]))
    assert [result.summary for result in results] == expected["summaries"]
    assert [result.score for result in results] == pytest.approx(expected["scores"], abs=1e-5)


@pytest.mark.parametrize("kind", ["selector", *LEARNERS, "export_hmm"])
def test_a_stored_model_picks_the_same_sentences(stored):
    run, expected = stored
    results = list(summjax.load(run, devices=1).stream(expected["sources"], sentences=1, inspect=True))
    assert [result.summary for result in results] == expected["summaries"]
    np.testing.assert_allclose([each.sentence_scores for each in results], expected["sentence_scores"], 1e-4)


@pytest.mark.parametrize("kind", ["classifier"])
def test_a_stored_classifier_gives_the_same_probabilities(stored):
    run, expected = stored
    found = summjax.load_classifier(run).classify(expected["sources"])
    np.testing.assert_allclose(found, expected["probabilities"], 1e-4)


@pytest.mark.parametrize("kind", [*WRITERS, "selector", "classifier"])
def test_a_stored_run_resumes_as_it_did_then(stored):
    run, expected = stored
    steps, settings = expected["steps"] + 3, summjax.resolve_config(run) | {"pretrained": None}
    summjax.train(expected["config"], expected["data"], run, steps=steps, devices=1)  # Without its --set.
    assert summjax.resolve_config(run) | {"pretrained": None} == settings
    assert logged(run, "train")[-1] == (steps, pytest.approx(expected["loss_of_three_more_steps"], rel=1e-3))


@pytest.mark.parametrize("kind", ["selector"])
def test_a_stored_selector_resumes_with_its_own_ids_where_sentences_are_now_split_otherwise(
    stored, monkeypatch
):
    run, expected = stored
    words = (run / "vocabulary.txt").read_text()
    monkeypatch.setenv("SUMMJAX_CACHE", str(run.parent / "cache"))
    monkeypatch.setattr(sentence_store, "Numbering", numbering_backwards(words.splitlines()))
    for steps in (expected["steps"] + 3, expected["steps"] + 4):
        summjax.train(expected["config"], expected["data"], run, steps=steps, devices=1)
    assert (run / "vocabulary.txt").read_text() == words
    assert logged(run, "train")[-2][1] == pytest.approx(expected["loss_of_three_more_steps"], rel=1e-3)


def numbering_backwards(words):
    """Ranks equally frequent words the other way round, as other sentences might."""

    def numbering():
        numbers = Numbering()
        assert [numbers[word] for word in reversed(words)]
        return numbers

    return numbering


@pytest.mark.parametrize("kind", LEARNERS)
def test_a_stored_learner_is_fitted_again_to_the_same_weights(stored):
    run, expected = stored
    before = (run / "weights.safetensors").read_bytes()
    summjax.train(expected["config"], expected["data"], run)
    assert (run / "weights.safetensors").read_bytes() == before


def test_a_run_of_format_1_gives_its_stored_summaries_and_scores():
    expected = json.loads((FORMAT_1 / "expected.json").read_text())
    results = list(summjax.load(FORMAT_1, devices=1).stream(each["source"] for each in expected))
    assert [result.summary for result in results] == [each["summary"] for each in expected]
    assert [result.score for result in results] == pytest.approx(
        [each["score"] for each in expected], abs=1e-5
    )


def test_a_run_of_format_1_resumes(toy_corpus, tmp_path):
    run = shutil.copytree(FORMAT_1, tmp_path / "run")
    result = summjax.train(run / "config.yaml", toy_corpus, run, steps=402, devices=1)
    assert result["steps"] == 402
    assert result["validation_loss"] < 0.1


def test_a_later_format_is_refused(tmp_path):
    (tmp_path / "run.json").write_text('{"format": 2}')
    with pytest.raises(summjax.InputError, match="has format 2"):
        summjax.load(tmp_path)


def test_a_chinese_run_that_recorded_no_scripts_reads_chinese(tmp_path):
    fields = json.loads((FORMAT_1 / "run.json").read_text())
    fields["conventions"]["chinese_script"] = "simplified"
    (tmp_path / "run.json").write_text(json.dumps(fields))
    assert list(Manifest.read(tmp_path).conventions.scripts) == ["CJK"]
