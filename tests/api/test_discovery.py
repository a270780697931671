import collections
import json
import os
import statistics
import subprocess
import sys

import jax
import pytest

import summjax
from summjax.extractive import METHODS
from summjax.runs.config import load_config
from summjax.runs.config_files import built_in_configs
from tests.helpers import write_pairs


def test_every_config_and_method_is_listed_with_a_whole_sentence(summjax_command):
    found = json.loads(summjax_command("list", "--json")[1])
    assert (found["configs"].keys(), found["methods"].keys()) == (built_in_configs().keys(), METHODS.keys())
    lines = [*found["configs"].values(), *found["methods"].values()]
    assert [line for line in lines if not line.endswith(".") or line.startswith(("#", "Takes"))] == []
    assert [line.split()[0] for line in summjax_command("list", "methods")[1].splitlines()] == list(METHODS)


def test_a_printed_config_is_complete_and_trains_the_same(summjax_command, tmp_path):
    status, output, _ = summjax_command("config", "articles_small", "--set", "training.seed=3")
    (tmp_path / "mine.yaml").write_text(output)
    assert (status, "extends" in output, "keep_checkpoints: 2" in output) == (0, False, True)
    assert load_config(tmp_path / "mine.yaml") == load_config("articles_small", ["training.seed=3"])
    assert "did you mean 'seed'" in summjax_command("config", "demo", "--set", "training.sead=3")[0]


def test_the_config_of_a_learner_and_of_a_run(toy_corpus, tmp_path):
    summjax.train("naive_bayes", toy_corpus, tmp_path / "run", overrides={"model.redundancy": "mmr"})
    stored = summjax.resolve_config(tmp_path / "run")
    assert stored == summjax.resolve_config("naive_bayes", ["model.redundancy=mmr"])
    assert stored["model"]["redundancy"] == "mmr"


SPLITS = {
    "train": [("a b c a .", "a b"), ("a b d e f g .", "c x"), (" ", "a"), ("b a .", "a")],
    "validation": [("a q .", "q")],
    "test": [("z a z b a b .", "z a a"), ("a .", "")],
}


def test_a_description_equals_a_count_by_hand(tmp_path, summjax_command):
    for name, pairs in SPLITS.items():
        write_pairs(tmp_path / f"{name}.jsonl", pairs)
    limits = {"data.max_source_length": 5, "data.max_target_length": 2}
    found = summjax.describe(tmp_path, overrides=limits)
    kept = {name: [pair for pair in pairs if all(map(str.strip, pair))] for name, pairs in SPLITS.items()}
    counts = collections.Counter(word for pair in kept["train"] for text in pair for word in text.split())
    assert found["vocabulary_size"] == 4 + sum(count >= 2 for count in counts.values())
    for name, pairs in kept.items():
        split, given = found["splits"][name], len(SPLITS[name])
        assert (split["examples"], split["pairs"], split["skipped"]) == (
            given,
            len(pairs),
            given - len(pairs),
        )
        for side, texts, limit in zip(("source", "summary"), zip(*pairs, strict=True), (5, 2), strict=True):
            lengths, words = [len(text.split()) for text in texts], " ".join(texts).split()
            assert split[side] == {
                "mean": pytest.approx(statistics.mean(lengths)),
                "median": statistics.median_low(lengths),
                "p95": max(lengths),
                "longest": max(lengths),
                "limit": limit,
                "cut": sum(length > limit for length in lengths),
                "unknown_share": pytest.approx(sum(counts[word] < 2 for word in words) / len(words)),
            }
    output = summjax_command("describe", tmp_path, "--set", "data.max_source_length=5")[1]
    assert "source, test 7.0 7 7 7 5 100.0% 28.6%" in " ".join(output.split())


def test_a_description_counts_the_sources_that_splits_share(tmp_path, summjax_command):
    sources = {"train": ["A b.", "c", "d"], "validation": ["a b .", "e"], "test": ["c", "c", "d", "e", "f"]}
    for name, texts in sources.items():
        write_pairs(tmp_path / f"{name}.jsonl", [(text, name) for text in texts])
    overlaps = [split["overlap"] for split in summjax.describe(tmp_path)["splits"].values()]
    assert overlaps == [{}, {"train": 1}, {"train": 3, "validation": 1}]
    assert "test 5 5 0 train: 3, validation: 1" in " ".join(summjax_command("describe", tmp_path)[1].split())


def test_a_corpus_without_a_training_split_has_lengths_but_no_vocabulary(tmp_path, summjax_command):
    write_pairs(tmp_path / "test.jsonl", SPLITS["test"])
    write_pairs(tmp_path / "validation.jsonl", [("", "")])
    found = summjax.describe(tmp_path, "demo")
    source = found["splits"]["test"]["source"]
    assert (found["vocabulary_size"], source["unknown_share"], source["limit"]) == (None, None, 32)
    assert "without a training split" in summjax_command("describe", tmp_path)[1]
    assert "only keys of the data section" in summjax_command("describe", tmp_path, "--set", "dta.x=1")[0]


def test_info_shows_devices_and_how_to_get_a_missing_extra(summjax_command, monkeypatch):
    monkeypatch.setattr(
        "summjax.api.discovery._version", lambda name: None if name == "tokenizers" else "1.0"
    )
    status, output, _ = summjax_command("info")
    lines = dict(line.split(maxsplit=1) for line in output.splitlines())
    assert (status, lines["devices"].split(";")[0]) == (0, f"{jax.local_device_count()} x cpu")
    assert lines["pretrained"].startswith("missing") and "'tokenizers>=" in lines["pretrained"]
    assert lines["tfds"] == "tensorflow 1.0"


_COMPLETE_EACH = """
import contextlib, os, sys
from summjax.cli import app
for typed in sys.argv[1:]:
    os.environ.update(COMP_WORDS=f"summjax {typed}", COMP_CWORD=str(len(typed.split())))
    with contextlib.suppress(SystemExit):
        app([], prog_name="summjax")
assert "jax" not in sys.modules
"""


def test_the_shell_completes_names_without_jax():
    expected = {
        "desc": "describe",
        "train headlines_s": "headlines_small",
        "config headlines_s": "headlines_small",
        "summarize lex": "lexrank",
        "evaluate lead textr": "textrank",
        "evaluate lead --protocol gi": "gigaword",
        "score a b --metrics rouge1,met": "rouge1,meteor",
        "summarize lead --precision bf": "bfloat16",
    }
    command = [sys.executable, "-c", _COMPLETE_EACH, *expected]
    output = subprocess.check_output(
        command, env=os.environ | {"_SUMMJAX_COMPLETE": "complete_bash"}, text=True
    )
    assert output.split() == list(expected.values())
