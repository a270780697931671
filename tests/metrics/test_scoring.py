import dataclasses
import json

import numpy as np
import pytest

from summjax.base.errors import InputError
from summjax.metrics import PROTOCOLS, compare, score

from .generated import generated_pairs

EVERYTHING = "rouge,rougeW,rougeSU4,bleu,meteor,cider"
TWO_SENTENCES = "police found the car .\nthe driver had left .", "the driver left .\npolice found a car ."


def test_an_empty_summary_scores_0_and_stays_in_the_mean():
    result = score(["rain fell", "", "."], ["rain fell"] * 3)
    assert result["rouge1"]["f1"] == pytest.approx(100 / 3)
    assert (result["count"], result["empty_summaries"]) == (3, 2)
    assert score(["rain fell", ""], ["rain fell"] * 2)["rougeLsum"]["f1"] == 50


@pytest.mark.parametrize("protocol", [None, *PROTOCOLS])
@pytest.mark.parametrize(
    ("summary", "reference"), [("", "rain fell"), (".", "rain"), ("\n", "#"), ("a", "#")]
)
def test_texts_without_words_score_0_in_every_metric(protocol, summary, reference):
    result = score([summary] * 2, [reference] * 2, protocol=protocol, metrics=EVERYTHING, sources=["", ""])
    assert {result[name]["f1"] for name in result if name.startswith("rouge")} == {0}
    assert {result[name]["score"] for name in ("bleu", "meteor", "cider")} == {0}
    assert json.loads(json.dumps(result, allow_nan=False)) == result


def test_references_without_words_are_reported(caplog):
    score(["a", "b"], ["a", "## ."])
    assert "1 of 2 examples score 0" in caplog.text
    assert "example 2" in caplog.text


def test_words_after_angle_brackets_count():
    assert score(["<unk> wins cup"], ["UNK wins cup"], protocol="gigaword")["rouge2"]["f1"] == 100


@pytest.mark.parametrize(
    ("summaries", "references", "options", "message"),
    [
        (["a"] * 3, ["a"] * 2, {}, "summaries and references differ in number: 3 against 2"),
        (["a"], ["a"], {"sources": []}, "sources and references differ in number: 0 against 1"),
        (["a", "b"], ["a", " \n"], {}, "references, line 2: the reference is empty"),
        (["a"], [[]], {}, "line 1: the reference is empty"),
        ([], [], {}, "nothing to score"),
        ("ab", ["a", "b"], {}, "summaries must be a list"),
        (["a", "b"], "ab", {}, "references must be a list"),
        (["a", None], ["a", "b"], {}, "summaries, line 2: expected a string, not NoneType"),
        (["a"], [float("nan")], {}, "references, line 1: expected a string"),
        (["a"], ["a"], {"protocol": "cnn"}, "unknown protocol 'cnn'; choose from gigaword"),
        (["a"], ["a"], {"metrics": "rouge1,blue"}, "unknown metric 'blue'"),
        (["a"], ["a"], {"metrics": []}, "unknown metric"),
    ],
)
def test_mistakes_are_refused(summaries, references, options, message):
    with pytest.raises(InputError, match=message):
        score(summaries, references, **options)


def test_one_blank_reference_among_several_is_reported_and_left_out(caplog):
    expected = score(["a b"], [["a c"]], protocol="gigaword")
    assert score(["a b"], [["", "a c"]], protocol="gigaword") == expected
    assert "line 1: a reference is empty" in caplog.text


def test_metrics_may_be_spelt_as_papers_do():
    result = score(
        ["a b"], ["a b"], metrics="ROUGE-1, rouge_lsum,ROUGE-W-1.2,ROUGE-SU*,rougesu4,CIDEr-D,rouge1"
    )
    assert list(result)[1:7] == ["rouge1", "rougeLsum", "rougeW", "rougeSU", "rougeSU4", "cider"]


def test_results_say_how_they_were_made_and_repeat_exactly():
    pairs = generated_pairs(4, 30)
    result = score(*pairs, protocol="duc2004")
    assert result == score(*pairs, protocol="duc2004")
    assert (result["protocol"], result["settings"]["equals"]) == ("duc2004", "ROUGE-1.5.5")
    assert (result["settings"]["stemmer"], result["settings"]["max_bytes"]) == ("wordnet", 75)
    assert result["version"][0].isdigit()


@pytest.mark.parametrize(
    ("count", "references", "changes", "comparable", "warned"),
    [
        (500, 4, {}, True, False),
        (499, 4, {}, False, True),
        (500, 1, {}, False, True),
        (500, 4, {"max_bytes": 80}, False, False),
    ],
)
def test_only_the_whole_test_set_is_comparable(caplog, count, references, changes, comparable, warned):
    protocol = dataclasses.replace(PROTOCOLS["duc2004"], **changes)
    result = score(["a"] * count, [["a"] * references] * count, protocol=protocol)
    assert result["comparable_with_published"] is comparable
    cause = "500 examples (found 499)" if count == 499 else "4 references each (found 1)"
    assert (f"not the duc2004 test set, which has {cause}" in caplog.text) is warned


@pytest.mark.parametrize(
    ("protocol", "flat"),
    [
        ("cnndm", ["summaries"]),
        ("cnndm", ["references"]),
        ("cnndm", ["summaries", "references"]),
        (None, ["summaries"]),
    ],
)
def test_lost_line_breaks_are_restored(caplog, protocol, flat):
    given = [
        [text.replace("\n", " ") if side in flat else text] * 10
        for side, text in zip(("summaries", "references"), TWO_SENTENCES, strict=True)
    ]
    result, expected = (
        score(*given, protocol=protocol),
        score(*([text] * 10 for text in TWO_SENTENCES), protocol=protocol),
    )
    name = "rougeL" if protocol else "rougeLsum"
    assert result[name] == expected[name]
    assert (result["settings"]["split_into_sentences"], expected["settings"]["split_into_sentences"]) == (
        flat,
        [],
    )
    assert "split into sentences" in caplog.text


@pytest.mark.parametrize(
    "protocol", [None, "gigaword", "xsum", dataclasses.replace(PROTOCOLS["cnndm"], keep_lines=True)]
)
def test_single_lines_stay_whole_where_nothing_calls_for_breaks(protocol):
    summary, reference = ([text.replace("\n", " ")] * 10 for text in TWO_SENTENCES)
    result = score(summary, reference, protocol=protocol, metrics="rougeLsum")
    assert result["rougeLsum"]["precision"] == 37.5


def test_compare_adds_a_name_and_a_test_to_each_score():
    summaries, references = generated_pairs(5, 60)
    perfect = [texts[0] for texts in references]
    systems = [("first", summaries), ("same", summaries), ("perfect", perfect)]
    first, same, best = compare(systems, references, metrics="rouge1,bleu")
    assert first == {
        "model": "first",
        **score(summaries, references, metrics="rouge1,bleu"),
        "paired_test": None,
    }
    assert (same["paired_test"]["rouge1"]["f1_p_value"], same["paired_test"]["bleu"]["score_p_value"]) == (
        1,
        1,
    )
    assert best["paired_test"]["against"] == "first"
    assert best["paired_test"]["rouge1"]["f1_p_value"] < 0.001
    assert best["paired_test"]["rouge1"]["f1_difference"] == pytest.approx(100 - first["rouge1"]["f1"])


@pytest.mark.parametrize("seed", range(4))
def test_intervals_and_p_values_agree_with_the_normal_approximation(seed):
    stats = pytest.importorskip("scipy.stats")
    rng, words = np.random.default_rng(seed), list("abcdefghijklmnopqrst")
    hits = rng.integers(2, 19, 400)
    # The systems differ far less than the examples do, which only a paired test can see.
    other_hits = hits + rng.choice([-1, 0, 1], 400, p=[0.28, 0.4, 0.32])
    systems = [
        (name, [" ".join(words[:k]) for k in counts]) for name, counts in (("a", hits), ("b", other_hits))
    ]
    first, second = compare(systems, [" ".join(words)] * 400, metrics="rouge1")
    interval = stats.norm.interval(0.95, np.mean(5 * hits), stats.sem(5 * hits))
    assert first["rouge1"]["recall_interval"] == pytest.approx(interval, abs=0.4)
    p_value = stats.ttest_rel(hits, other_hits).pvalue
    assert second["paired_test"]["rouge1"]["recall_p_value"] == pytest.approx(p_value, abs=0.05)
