import json

import pytest

import summjax
from summjax.benchmarking import timing


@pytest.fixture(autouse=True)
def _one_pass(monkeypatch):
    monkeypatch.setattr(timing, "_SHORTEST_MEASUREMENT", 0)


def test_counts_the_work_that_was_done():
    forced = {"decoding.min_length": 12}
    results = json.loads(
        json.dumps(summjax.bench("demo", batch_sizes=[8], beam_sizes=[1, 2], batches=2, overrides=forced))
    )
    (training,) = results["training"]
    assert training["source_tokens_per_second"] == pytest.approx(32 * training["examples_per_second"])
    assert training["target_tokens_per_second"] == pytest.approx(12 * training["examples_per_second"])
    assert [(row["batch_size"], row["beam_size"], row["calls"]) for row in results["decoding"]] == [
        (8, 1, 2),
        (8, 2, 2),
    ]
    for row in results["decoding"]:
        assert row["tokens_per_second"] == pytest.approx(12 * row["summaries_per_second"])
        assert row["latency_ms"]["p50"] == pytest.approx(8000 / row["summaries_per_second"])


@pytest.mark.parametrize("kind", ["run", "method"])
def test_the_command_takes_every_kind_of_model(summjax_command, toy_run, toy_corpus, kind):
    model = toy_run if kind == "run" else "lead"
    options = ("--batch-sizes", 8, "--beam-sizes", 4, "--batches", 1)
    status, output, _ = summjax_command("bench", model, "--data", toy_corpus, *options)
    assert status == 0
    assert "summaries/s" in output
    assert ("examples/s" in output) == (kind == "run")
