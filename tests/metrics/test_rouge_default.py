"""With no protocol, scores are the plain means of rouge-score's, in every script."""

import dataclasses

import numpy as np
import pytest

from summjax.metrics import score
from summjax.metrics.protocols import NO_PROTOCOL

from .generated import generated_pairs

NAMES = ["rouge1", "rouge2", "rouge3", "rougeL", "rougeLsum"]


def assert_equals_rouge_score(summaries, references):
    scorer = pytest.importorskip("rouge_score.rouge_scorer").RougeScorer(NAMES, use_stemmer=True)
    theirs = list(map(scorer.score_multi, references, summaries))
    ours = score(summaries, references, metrics=NAMES)
    for name in NAMES:
        means = 100 * np.mean([example[name] for example in theirs], axis=0)
        assert [ours[name][field] for field in ("precision", "recall", "f1")] == pytest.approx(
            means, abs=1e-9
        )


def test_means_equal_rouge_score():
    assert_equals_rouge_score(*generated_pairs(0, 300, ascii_only=True))


def test_each_example_equals_rouge_score():
    for summary, references in zip(*generated_pairs(1, 60, ascii_only=True), strict=True):
        assert_equals_rouge_score([summary], [references])


def test_real_text_equals_rouge_score(real_pairs):
    pairs = real_pairs(
        *(f"system_outputs/cnndm_see2017/{n}.jsonl.xz" for n in ("pointer-gen", "reference")), 40
    )
    ascii_pairs = [
        (ours, theirs) for ours, theirs in zip(*pairs, strict=True) if (ours + theirs[0]).isascii()
    ]
    assert_equals_rouge_score(*zip(*ascii_pairs, strict=True))


def test_rouge_l_keeps_the_order_of_sentences_and_rouge_lsum_does_not():
    result = score(["c d\na b"], ["a b\nc d"])
    assert (result["rougeL"]["f1"], result["rougeLsum"]["f1"]) == (50, 100)
    assert score(["c d\na b"], ["a b\nc d"], protocol="cnndm")["rougeL"]["f1"] == 100


def test_stemming_is_on_and_can_be_turned_off():
    pair = ["cats running"], ["cat runs"]
    assert score(*pair)["rouge1"]["f1"] == 100
    assert score(*pair, protocol=dataclasses.replace(NO_PROTOCOL, stemmer="none"))["rouge1"]["f1"] == 0


@pytest.mark.parametrize(
    "text",
    [
        "北京今天下雨",
        "ฝนตกหนักที่กรุงเทพ",
        "В Москве идёт дождь",
        "été très chaud à Paris",
        "आज दिल्ली में बारिश हुई",
        "雨がとても強い",
    ],
)
def test_identical_texts_score_100_in_every_script(text, caplog):
    result = score([text], [text], metrics="rouge,bleu")
    assert [result[name]["f1"] for name in NO_PROTOCOL.metrics] == [100] * 4
    assert result["bleu"]["score"] == pytest.approx(100)
    assert not caplog.records
    score([text], [text], protocol="gigaword")
    assert "discards every letter outside a-z" in caplog.text


@pytest.mark.parametrize(
    ("summary", "reference", "f1"),
    [
        ("café", "cafè", 0),
        ("CAFÉ", "cafe\u0301", 100),
        ("дождь в Москве, да", "снег в москве нет", 50),
        ("北京下雨", "北京 下雪。", 75),
        ("iPhone手机", "iphone 手表", 200 / 3),
        ("बारिश हुई", "बारिश नहीं", 50),
    ],
)
def test_words_outside_ascii(summary, reference, f1):
    assert score([summary], [reference])["rouge1"]["f1"] == pytest.approx(f1)


def test_lcsts_counts_every_character_and_ignores_segmentation():
    assert score(["北京 今天 下雨 5"], ["北京今天下雪，5"], protocol="lcsts")["rouge1"]["recall"] == 75
