import gzip
import json

import jax
import jax.numpy as jnp
import numpy as np
import pytest

import summjax
from summjax.models import PointerGeneratorConfig, TransformerConfig, build_model
from summjax.tools.bench import sweep, timing
from summjax.tools.bench.flops import decoding_flops


@pytest.fixture(autouse=True)
def _one_pass(monkeypatch):
    monkeypatch.setattr(timing, "_SHORTEST_MEASUREMENT", 0)


def test_counts_the_work_that_was_done():
    results = json.loads(json.dumps(summjax.bench("demo", batch_sizes=[8], beam_sizes=[1, 2], batches=2)))
    (training,) = results["training"]
    assert training["source_tokens_per_second"] == pytest.approx(32 * training["examples_per_second"])
    assert training["target_tokens_per_second"] == pytest.approx(12 * training["examples_per_second"])
    assert [(row["batch_size"], row["beam_size"], row["calls"]) for row in results["decoding"]] == [
        (8, 1, 2),
        (8, 2, 2),
    ]
    assert results["forced_length"] == 12
    for row in results["decoding"]:
        assert (row["mean_length"], row["latency_ms"]["p90"], row["latency_ms"]["p99"]) == (12, None, None)
        assert row["tokens_per_second"] == pytest.approx(12 * row["summaries_per_second"])
        assert row["latency_ms"]["p50"] == pytest.approx(8000 / row["summaries_per_second"])


@pytest.mark.parametrize("kind", ["run", "method"])
def test_the_command_takes_every_kind_of_model(summjax_command, toy_run, toy_corpus, kind):
    model, beams = (toy_run, "4") if kind == "run" else ("lead", "")
    options = ("--batch-sizes", 8, "--beam-sizes", beams, "--batches", 1)
    status, output, _ = summjax_command("bench", model, "--data", toy_corpus, *options)
    assert status == 0
    assert "summaries/s" in output and "length" in output and "forced" not in output
    assert ("examples/s" in output) == (kind == "run")


def test_a_percentile_needs_five_calls_beyond_it():
    assert timing._percentiles(np.arange(101)) == {"p50": 50, "p90": 90, "p99": None}
    assert timing._percentiles(np.arange(501)) == {"p50": 250, "p90": 450, "p99": 495}


def test_says_once_that_sources_are_cut_and_lengths_forced(tmp_path, summjax_command):
    (tmp_path / "test.jsonl").write_text(json.dumps({"source": "word " * 99, "summary": "word"}))
    options = ("--batch-sizes", 1, "--beam-sizes", 1, "--batches", 2, "--only", "decoding")
    _, output, log = summjax_command("bench", "demo", "--data", tmp_path, *options)
    assert log.count("were cut") == 1
    assert "forced to 12 tokens" in output


def test_gives_the_mfu_and_a_trace(monkeypatch, tmp_path):
    monkeypatch.setattr(sweep, "matmul_rate", lambda _: 1e9)
    results = summjax.bench(
        "demo", batch_sizes=[8], beam_sizes=[2], batches=1, only="training", trace=tmp_path
    )
    (row,) = results["training"]
    flops = row["mfu"] * 1e9 * jax.device_count() / row["examples_per_second"]
    assert 12 * results["parameters"] < flops < 6 * (32 + 12) * results["parameters"]
    (trace,) = tmp_path.glob("training_batch_8/**/perfetto_trace.json.gz")
    events = json.loads(gzip.decompress(trace.read_bytes()))["traceEvents"]
    assert any("dot" in event.get("name", "") for event in events)


def test_counts_the_products_of_a_search_as_by_hand():
    e, h, d, a, o, v, s, beams, steps = 3, 5, 7, 11, 13, 17, 19, 2, 4
    sizes = {"encoder_size": h, "decoder_size": d, "attention_size": a, "output_size": o, "feed_size": None}
    model = build_model(PointerGeneratorConfig(embedding_size=e, copying=False, **sizes), v, jnp.float32)
    encoder = s * 2 * (e + h) * 4 * h + 2 * 2 * h * d + s * 2 * h * a
    step = (e + 2 * h + d) * 4 * d + 2 * d * a + s * 2 * h + (d + 2 * h) * o + o * v
    expected = 2 * (encoder + step * (1 + (steps - 1) * beams))
    assert decoding_flops(model, jnp.ones((8, 50), int), s, steps, beams) == expected


def test_the_padding_of_a_lone_beam_is_not_counted():
    sizes = {"width": 8, "heads": 2, "encoder_layers": 1, "decoder_layers": 1}
    small, large = (
        decoding_flops(
            build_model(TransformerConfig(**sizes), words, jnp.bfloat16), jnp.ones((1, 1), int), 5, 3, 1
        )
        for words in (10, 110)
    )
    assert large - small == 3 * 2 * 8 * 100
