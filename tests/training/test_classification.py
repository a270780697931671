import json
import shutil

import jax
import numpy as np
import pytest

import summjax
from summjax import InputError
from summjax.data.batches import Batches, Share
from summjax.data.corpus import Corpus
from summjax.models import build_model
from summjax.runs.config_files import read_config
from summjax.training.classification import in_order_of, training_data
from summjax.training.finetuning import complete_config
from tests.helpers import TWO_DEVICES
from tests.pretrained.tiny import write_bert
from tests.training.runs import logged

pytest.importorskip("tokenizers")

EXAMPLES = [
    (("a b c", "d"), "yes"),
    (("a b", "c d"), "no"),
    ("e f g", "maybe"),
    (("j " * 30, "h i"), "yes"),
    (("b", "b"), "no"),
]
TEXTS, LABELS = map(list, zip(*EXAMPLES, strict=True))
QUICK = {
    "precision": "float32",
    "data.max_source_length": 12,
    "data.source_buckets": 1,
    "training.validate_every": 40,
    "training.best_by": "accuracy",
    "optimizer.learning_rate": 0.02,
    "optimizer.warmup_steps": 0,
}


def write_examples(path, examples):
    def fields(text):
        return {"text": text} if isinstance(text, str) else {"text": text[0], "claim": text[1]}

    path.parent.mkdir(exist_ok=True)
    path.write_text("".join(json.dumps(fields(text) | {"label": label}) + "\n" for text, label in examples))


@pytest.fixture
def data(tmp_path):
    for split in ("train", "validation"):
        write_examples(tmp_path / f"data/{split}.jsonl", [*EXAMPLES, (" ", "yes")])
    return tmp_path / "data"


def prepared(folder, data, changes=None):
    return training_data(Corpus.open(data), complete_config(read_config(folder, changes or {})))


def test_a_classifier_learns_resumes_and_exports(data, tmp_path, monkeypatch, summjax_command):
    monkeypatch.chdir(tmp_path)
    write_bert(tmp_path / "bert")
    for steps in (1, 80):
        summjax.train("bert", data, "run", steps=steps, overrides=QUICK, devices=TWO_DEVICES)
    losses, accuracies = (dict(logged(tmp_path / "run", "validation", key)) for key in ("loss", "accuracy"))
    assert list(losses) == [1, 40, 80]
    assert accuracies[1] < accuracies[80] == 1
    assert f"pretrained: {tmp_path / 'bert'}" in (tmp_path / "run/config.yaml").read_text()

    classifier = summjax.load_classifier("run/checkpoints/80")
    assert classifier.labels == ("maybe", "no", "yes")
    found, right = classifier.classify(TEXTS), list(map(classifier.labels.index, LABELS))
    assert losses[80] == pytest.approx(-np.log(found[range(len(right)), right]).mean(), abs=1e-5)

    summjax.export("run", "export")
    for name in ("bert", "run"):
        shutil.rmtree(name)
    assert summjax.load_classifier("export").classify(TEXTS).argmax(1).tolist() == right
    assert "export: is a classifier, and writes no summaries" in str(
        summjax_command("summarize", "export", data / "train.jsonl")
    )


def test_a_matching_head_is_kept_and_its_loss_is_the_cross_entropy(data, tmp_path):
    folder = write_bert(tmp_path / "bert", ["YES", "MAYBE", "NO"])
    found = prepared(folder, data)
    assert found.model.labels == ("yes", "maybe", "no")
    batch = Batches(found.train, len(TEXTS), share=Share(0, 4, 4))[0]
    assert len(batch.example) > len(TEXTS)
    model = build_model(found.model, found.codec.vocabulary_size, np.float32)
    objective, totals = jax.jit(lambda params: model.apply({"params": params}, batch, label_smoothing=0.2))(
        found.first_params()
    )

    losses = -np.log(summjax.load_classifier(folder, precision="float32").classify(TEXTS))
    right = list(map(found.model.labels.index, LABELS))
    loss = losses[range(len(right)), right].sum()
    assert totals.examples == len(TEXTS)
    assert float(totals.per_example["loss"]) == pytest.approx(loss, abs=1e-4)
    assert totals.per_example["accuracy"] == np.sum(losses.argmin(1) == right)
    assert float(objective) == pytest.approx(0.8 * loss + 0.2 * losses.mean(1).sum(), abs=1e-4)


@pytest.mark.parametrize(("family", "labels"), [("bert", ()), ("roberta", ()), ("roberta", ("x", "y", "z"))])
def test_what_the_weights_lack_for_these_labels_starts_fresh(data, tmp_path, family, labels, caplog):
    params = prepared(write_bert(tmp_path / "model", labels, family), data).first_params()["bert"]
    fresh = {name for name in ("pooler", "classifier") if 0 < np.std(params[name]["kernel"]) < 0.1}
    assert fresh == ({"classifier"} if family == "bert" or labels else {"pooler", "classifier"})
    assert params["classifier"]["kernel"].shape == (8, 3)
    assert ("the model's is for x, y, z" in caplog.text) == bool(labels)


def test_labels_match_by_name():
    assert in_order_of(["LABEL_0", "LABEL_1"], ["1", "0"]) == ("0", "1")
    for labels in (["0", "1"], ["no", "yes", "Yes"], ["no", "yes", "maybe"]):
        assert in_order_of(["yes", "no"], labels) == ()


def test_texts_that_the_tokenizer_cannot_read_get_a_warning(data, tmp_path, caplog):
    prepared(write_bert(tmp_path / "bert"), data)
    assert "unknown" not in caplog.text
    write_examples(tmp_path / "other/train.jsonl", [("雨 停", 0), ("他 走", 1)])
    prepared(tmp_path / "bert", tmp_path / "other")
    assert "50% of the sources' tokens are unknown" in caplog.text


@pytest.mark.parametrize(
    ("split", "labels", "changes", "message"),
    [
        ("validation", ["no", "yess"], {}, "validation.jsonl, line 2: the label 'yess' .* mean 'yes'"),
        ("train", ["no", "no"], {}, "train.jsonl: a classifier needs two labels"),
        ("validation", [], {"model.labels": ["a", "b"]}, "model.labels come from the data"),
        ("validation", [], {"model.layers": 2}, "don't allow model.layers"),
        ("validation", [], {"model.name": "transformer"}, "is for a transformer model"),
        ("validation", [], {"training.rouge_examples": 1}, "rouge_examples 0"),
        ("validation", [], {"data.max_source_length": 2}, "at least 8"),
    ],
)
def test_mistakes_are_named_before_the_run_exists(data, tmp_path, split, labels, changes, message):
    write_examples(data / f"{split}.jsonl", [("a", label) for label in labels])
    with pytest.raises(InputError, match=message):
        summjax.train(write_bert(tmp_path / "bert"), data, tmp_path / "run", overrides=changes, devices=1)
    assert not (tmp_path / "run").exists()
