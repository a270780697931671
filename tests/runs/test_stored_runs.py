"""Runs that users have stored must open in every later release. Never regenerate these folders."""

import json
import shutil
from pathlib import Path

import pytest

import summjax

FORMAT_1 = Path(__file__).with_name("format_1")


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
