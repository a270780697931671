"""Every trained extractive method, from a corpus to a run and on to summaries."""

import json
import math
import random

import jax
import numpy as np
import pytest

import summjax
from summjax.base.errors import InputError
from summjax.base.summarizer import Together
from summjax.data.batches import FILLER, Batches, Share
from summjax.data.corpus import Corpus
from summjax.devices.mesh import device_mesh
from summjax.extractive.document import Document
from summjax.extractive.labels import greedy_labels
from summjax.extractive.learners import LEARNERS
from summjax.models import MODELS, build_model
from summjax.runs.config import load_config
from summjax.summarizers.neural_extractor import NeuralExtractor
from summjax.text.vocabulary import Vocabulary
from summjax.training.selection import training_data
from tests.helpers import write_pairs

NEURAL = [name for name, (config, _) in MODELS.items() if config.task == "select"]
TINY = {
    "model.max_sentences": 8,
    "model.max_words": 10,
    "model.embedding_size": 8,
    "model.word_size": 4,
    "model.sentence_size": 8,
    "data.source_buckets": 1,
    "training.batch_size": 16,
    "training.rouge_examples": 0,
    "model.word_cost": 0,
    "precision": "float32",
    "optimizer.warmup_steps": 0,
    "optimizer.learning_rate": 0.02,
}
ENGLISH = "river stone garden window market bridge forest engine letter harbor castle winter"
CHINESE = "河流 石头 花园 窗户 市场 桥梁 森林 机器 信件 港口 城堡 冬天"


def story(chance, chinese=False):
    """The summary is one sentence, anywhere in the text: the long one, and the only one with a number."""
    words = (CHINESE if chinese else ENGLISH).split()
    sentences = [chance.sample(words, 3) for _ in range(chance.randint(4, 8))]
    key = chance.randrange(len(sentences))
    sentences[key] = [*chance.sample(words, 4), str(chance.randint(10, 99)), *chance.sample(words, 4)]
    lines = ["".join(each) + "。" if chinese else " ".join(each).capitalize() + "." for each in sentences]
    return ("" if chinese else " ").join(lines), lines[key]


def stories(seed, count):
    chance = random.Random(seed)
    return [story(chance, chinese=number % 4 == 3) for number in range(count)]


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    folder = tmp_path_factory.mktemp("stories")
    useless = [("", "A river."), ("A river.", " "), ("A river.", "Nothing alike."), ("...", "?")]
    write_pairs(folder / "train.jsonl", [*useless, *stories(0, 160)])
    return folder


@pytest.fixture(scope="module", params=[*LEARNERS, *NEURAL])
def run(request, corpus, tmp_path_factory):
    name, folder = request.param, tmp_path_factory.mktemp("runs") / request.param
    if name in LEARNERS:
        assert summjax.train(name, corpus, folder)["examples"] == 160
    else:
        report = summjax.train(f"{name}_small", corpus, folder, steps=80, overrides=TINY, devices=None)
        assert report["examples"] == 80 * 16
    return folder


@pytest.fixture(scope="module")
def model(run):
    return summjax.load(run, devices=1)


def test_a_loaded_run_finds_the_key_sentence_of_new_english_and_chinese_texts(model):
    sources, summaries = zip(*stories(1, 40), strict=True)
    assert model.summarize(sources, sentences=1) == list(summaries)


def test_tokenized_text_gives_the_same_sentence_as_written(model):
    english = (
        "river stone garden . market bridge 45 forest engine letter harbor castle . winter stone letter ."
    )
    chinese = "河流 石头 花园 。 市场 桥梁 45 森林 机器 信件 港口 城堡 。 冬天 石头 信件 。"
    assert model.summarize([english, chinese], sentences=1) == [
        "market bridge 45 forest engine letter harbor castle .",
        "市场 桥梁 45 森林 机器 信件 港口 城堡 。",
    ]


def test_odd_documents_give_sensible_summaries_and_finite_scores(model):
    odd = {
        "": "",
        " \n": "",
        "One sentence.": "One sentence.",
        "The cat sat. " * 5: "The cat sat.",
        "It is. So it was. And then?": "It is.\nSo it was.\nAnd then?",
        "no punctuation at all " * 20: ("no punctuation at all " * 20).strip(),
        "?!": "",  # A fragment with no words is never picked.
    }
    results = list(model.stream(odd, inspect=True))
    assert [result.summary for result in results] == list(odd.values())
    assert all(math.isfinite(score) for result in results for score in result.sentence_scores or ())


def test_scores_depend_on_no_other_text(model):
    sources = [source for source, _ in stories(2, 7)]
    together = [result.sentence_scores for result in model.stream(sources, inspect=True)]
    (joined,) = model.stream([Together([sources[0], "", sources[3]])], inspect=True)
    np.testing.assert_allclose(joined.sentence_scores, together[0] + together[3], rtol=1e-4, atol=1e-6)


def test_a_long_text_is_read_whole_or_flagged_as_cut(run, model, caplog):
    text = " ".join(f"The river{number} is wide{number}." for number in range(300))
    for result in model.stream([text, Together([text, "A stone."])], sentences=5):
        assert len(result.summary.splitlines()) == 5
        assert bool(result.source_truncated) == (run.name in NEURAL)
    assert ("2 of 2 sources were cut" in caplog.text) == (run.name in NEURAL)


def test_eight_devices_summarize_as_one_does(run, model):
    sources = [source for source, _ in stories(3, 3)]
    scores = [
        np.concatenate([result.sentence_scores for result in loaded.stream(sources, inspect=True)])
        for loaded in (model, summjax.load(run, devices=None))
    ]
    np.testing.assert_allclose(*scores, rtol=1e-4, atol=1e-6)


def test_a_cost_for_words_lowers_each_score_by_its_length():
    scores = []
    for cost in (0, 0.5):
        selector = build_model(
            load_config("sentence_ranker_small", TINY | {"model.word_cost": cost}).model, 5, "float32"
        )
        params = jax.tree.map(lambda leaf: np.zeros(leaf.shape), jax.eval_shape(selector.initial_params))
        extractor = NeuralExtractor(selector, params, Vocabulary(["river"]), 1, device_mesh(1))
        scores += extractor.score_texts([Document.read("A wide river. Stone. " + "Far " * 11 + "away.")])
    np.testing.assert_allclose(scores, [[0, 0, 0], [-1.5, -0.5, -6]])


def test_one_device_trains_as_eight_do(corpus, tmp_path):
    losses = []
    for devices in (1, 8):
        folder = tmp_path / str(devices)
        summjax.train("sentence_ranker_small", corpus, folder, steps=4, overrides=TINY, devices=devices)
        losses.append(json.loads((folder / "metrics.jsonl").read_text().splitlines()[-1])["loss"])
    assert losses[1] == pytest.approx(losses[0], rel=1e-3)


def test_batches_hold_each_document_once_with_its_own_words_and_labels(tmp_path):
    pairs = [(source, f"{summary} {source[:12]}") for source, summary in stories(4, 21)]
    write_pairs(tmp_path / "train.jsonl", [("", "Skipped."), *pairs])
    write_pairs(tmp_path / "validation.jsonl", pairs[:9])
    limits = {"model.max_sentences": 6, "model.max_words": 5, "training.validation_examples": 4}
    config = load_config("neusum_small", limits | {"data.min_count": 1})
    data = training_data(Corpus.open(tmp_path), config)
    assert data.validation.lines.tolist() == [1, 3, 5, 7]
    batches, seen = Batches(data.train, 4, share=Share(0, 3, 3)), []
    for source, oracle, numbers in map(batches.__getitem__, range(batches.per_epoch)):
        assert not source.words[numbers == FILLER].any()
        for row in np.flatnonzero(numbers != FILLER):
            seen.append(data.train.lines[numbers[row]] - 2)
            text, summary = Document.read(pairs[seen[-1]][0]), pairs[seen[-1]][1]
            words = [[data.vocabulary.word(index) for index in ids if index] for ids in source.words[row]]
            assert list(filter(None, words)) == [own[:5] for own in text.words[:6]]
            labels = greedy_labels(text.sentences[:6], summary)
            assert [pick for pick in oracle.picks[row] if pick >= 0] == labels.picks
            gains = oracle.gains[row, : len(text), : len(labels.picks)][:6]
            np.testing.assert_allclose(gains.swapaxes(0, 1), labels.gains, atol=1e-6)
    assert sorted(seen) == list(range(21))


@pytest.mark.parametrize("config", ["naive_bayes", "neusum_small"])
@pytest.mark.parametrize("pair", [("", ""), ("A river runs.", "Nothing alike.")])
def test_a_corpus_without_labels_is_refused(config, pair, tmp_path):
    write_pairs(tmp_path / "data/train.jsonl", [pair])
    with pytest.raises(InputError, match=r"train\.jsonl: no source shares a word"):
        summjax.train(config, tmp_path / "data", tmp_path / "run")


def test_a_checkpoint_that_a_run_lacks_is_refused(run):
    with pytest.raises(InputError, match="checkpoint"):
        summjax.load(run / "checkpoints" / "7")
