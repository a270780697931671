import json
import re

import pytest

import summjax
from summjax.data.generated import generated_pairs
from tests.helpers import write_pairs

SOURCES = [pair["source"] for pair in generated_pairs(16, seed=5)]


@pytest.fixture(scope="module")
def extracts(tmp_path_factory):
    """Summaries that only repeat the source, in one split, as DUC has."""
    folder = tmp_path_factory.mktemp("extracts")
    return write_pairs(
        folder / "test.jsonl", [("", "nothing"), *((text, text) for text in SOURCES[1:])]
    ).parent


@pytest.fixture(scope="module")
def run(toy_corpus, tmp_path_factory):
    """An ABS that has yet to learn to follow its source."""
    folder = tmp_path_factory.mktemp("runs") / "abs"
    small = ["model.encoder=none", "model.embedding_size=8", "model.hidden_size=8", "data.vocabulary_size=60"]
    quick = ["training.batch_size=4", "training.validation_examples=4", "training.rouge_examples=0"]
    summjax.train(
        "abs_attention_small",
        toy_corpus,
        folder,
        steps=1,
        overrides=[*small, *quick, "precision=float32"],
        devices=1,
    )
    return folder


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_the_export_scores_what_tuning_reports_and_the_run_stays(run, extracts, tmp_path, summjax_command):
    before, output = contents(run), tmp_path / "plus"
    flags = ["--rounds", 3, "--json", "--max-length", 8]
    flags += ["--set", "fixed_length=true", "--set", "batch_size=2"]
    status, printed, log = summjax_command("tune", run, "--data", extracts, "-o", output, *flags)
    assert not status
    assert "its only split" in log
    assert contents(run) == before

    result = json.loads(printed)
    assert result["after"] > result["before"] + 3
    assert result["weights"]["reordering_weight"] <= 0
    found = list(summjax.load(output).stream(SOURCES[1:], tokenized=False))
    assert {each.length for each in found} == {8}
    recalls = [
        summjax.score([each.summary], [source], protocol="duc2004")["rouge1"]["recall"]
        for each, source in zip(found, SOURCES[1:], strict=True)
    ]
    assert sum(recalls) / len(SOURCES) == pytest.approx(result["after"], abs=0.01)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"metric": "cider"}, "metric must be bleu or one kind of ROUGE"),
        ({"metric": "rouge"}, "metric must be bleu or one kind of ROUGE"),
        ({"rounds": 1}, "rounds must be at least 2"),
        ({"model": "lead"}, "lead: is not a run, checkpoint or export"),
        ({"beams": 3}, "did you mean 'beam_size'"),
        ({"split": "validation"}, "no validation split"),
    ],
)
def test_mistakes_are_named(run, extracts, tmp_path, arguments, message):
    with pytest.raises(summjax.InputError, match=re.escape(message)):
        summjax.tune(**{"model": run, "data": extracts, "output": tmp_path / "plus"} | arguments)
    assert not (tmp_path / "plus").exists()


def test_refuses_a_used_folder_and_the_test_split_of_a_training_corpus(run, tmp_path):
    for split in ("train", "test"):
        write_pairs(tmp_path / f"{split}.jsonl", [("a b", "a")])
    with pytest.raises(summjax.InputError, match="is not empty"):
        summjax.tune(run, tmp_path, run)
    with pytest.raises(summjax.InputError, match="has no validation split"):
        summjax.tune(run, tmp_path, tmp_path / "plus")
