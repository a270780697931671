import json
import random
import subprocess
import sys

import pytest

import summjax
from summjax.base.errors import InputError
from summjax.metrics import compare
from summjax.metrics.facts import count_hits
from summjax.scoring import load_judges
from tests.helpers import write_pairs
from tests.pretrained.tiny import write_bert

SOURCES = ["Germany beat Argentina. Fans didn't leave Rio.", "Spain won the cup."]
SUMMARIES = ["germany beat brazil .\nfans did n't leave rio .\nrain hit rio .", "Spain won the cup."]
TRIPLES = {
    SOURCES[0]: [["Germany", "beat", "Argentina"], ["Fans", "didn't leave", "Rio"]],
    SUMMARIES[0]: [["germany", "beat", "brazil"], ["fans", "did n't leave", "rio"], ["rain", "hit", "rio"]],
    SOURCES[1]: [["Spain", "won", "cup"]],
    "Hello": [],
}


@pytest.fixture
def supplied(tmp_path):
    lines = (json.dumps({"source": text, "triples": triples}) for text, triples in TRIPLES.items())
    (path := tmp_path / "triples.jsonl").write_text("\n".join(lines))
    return path


def test_hits_equal_the_definition():
    generator = random.Random(0)
    for _ in range(200):
        summary, source = ({tuple(generator.choices("abc", k=3)) for _ in range(5)} for _ in range(2))
        kinds = [
            0 if (s, r, o) in source else 1 if any(r == b and (s == a or o == c) for a, b, c in source) else 2
            for s, r, o in summary
        ]
        assert count_hits(summary, source) == tuple(map(kinds.count, range(3)))


def test_rates_pool_the_counts_and_come_with_novel_ngrams(supplied):
    result = summjax.score(SUMMARIES, SOURCES, sources=SOURCES, metrics="rmr", triples=supplied)
    assert [result["rmr1"][key] for key in ("correct", "wrong", "missed")] == [2, 1, 1]
    assert result["rmr1"]["score"] == pytest.approx(200 / 3) and result["rmr2"]["score"] == 50
    assert result["rmr1"]["score_interval"] == [50, 100]
    assert result["novel1"]["score"] > 0


def test_an_empty_source_is_noted(supplied):
    result = summjax.score(SUMMARIES, SOURCES, sources=[SOURCES[0], " "], metrics="rmr", triples=supplied)
    assert result["rmr2"]["missed"] == 2
    assert result["notes"] == ["1 of 2 sources are empty, and support nothing"]


def test_no_triples_leave_the_rates_undefined(supplied):
    systems = [("a", SUMMARIES), ("b", ["Hello", ""])]
    judges = load_judges(None, "rmr", triples=supplied)
    _, result = compare(systems, SOURCES, sources=SOURCES, metrics="rmr", judges=judges)
    assert result["rmr1"]["score"] is result["rmr2"]["score_interval"] is None
    assert result["paired_test"]["rmr2"]["score_p_value"] is None


def test_parsed_triples_catch_a_wrong_object():
    pytest.importorskip("en_core_web_sm")
    summaries = ["Germany beat Argentina.", "Germany beat Brazil.", "Argentina beat Germany."]
    sources = ["Germany beat Argentina 3-2 in the final."] * 3
    result = summjax.score(summaries, sources, sources=sources, metrics="RMR-1")
    assert [result["rmr1"][key] for key in ("correct", "wrong", "missed")] == [1, 1, 1]


@pytest.mark.parametrize(
    ("written", "stated", "correct"),
    [("$ 3.5", "$3.5", 1), ("$5", "£5", 0), ("-5", "5", 0), ("3.5", "3-5", 0), ("5 %", "5", 0)],
)
def test_a_numbers_signs_count_and_its_spacing_does_not(tmp_path, written, stated, correct):
    texts = [f"It fell {amount}" for amount in (written, stated)]
    lines = (json.dumps({"source": text, "triples": [text.split(maxsplit=2)]}) for text in texts)
    (path := tmp_path / "triples.jsonl").write_text("\n".join(lines))
    rate = summjax.score(texts[:1], ["x"], sources=texts[1:], metrics="rmr1", triples=path)["rmr1"]
    assert (rate["correct"], rate["wrong"]) == (correct, 1 - correct)


def test_evaluate_finds_mistakes_before_it_loads_the_checker(tmp_path, supplied):
    write_pairs(data := tmp_path / "pairs.jsonl", zip(SOURCES, SUMMARIES, strict=True))
    options = {"split": "all", "metrics": "factual", "checker": tmp_path / "absent"}
    with pytest.raises(InputError, match=r"other\.jsonl"):
        summjax.evaluate("lead", tmp_path / "other.jsonl", **options)
    with pytest.raises(InputError, match="leed"):
        summjax.evaluate("leed", data, **options)
    with pytest.raises(InputError, match="reads no triples"):
        summjax.evaluate("lead", data, triples=supplied, **options)


def test_the_factual_score_is_the_mean_of_each_summarys_mean(tmp_path, supplied, summjax_command):
    pytest.importorskip("tokenizers")
    model = write_bert(tmp_path / "model", ["contradiction", "neutral", "entailment"])
    checker = summjax.load_checker(model)
    first = [checker.check(SOURCES[0], sentence).probability for sentence in SUMMARIES[0].splitlines()]
    result = summjax.score(
        [*SUMMARIES, ""], ["x"] * 3, sources=[*SOURCES, "x"], metrics="factual", checker=checker
    )
    assert result["factual"]["score"] == pytest.approx(100 * (sum(first) / 3 + 1 + 0) / 3, abs=0.1)

    write_pairs(data := tmp_path / "pairs.jsonl", zip(SOURCES, SUMMARIES, strict=True))
    flags = ["--metrics", "rouge1,facts", "--checker", model, "--triples", supplied]
    status, table, _ = summjax_command("evaluate", "lead", "--data", data, "--split", "all", *flags)
    assert not status and "RMR from supplied triples: 3 correct, 0 wrong, 0 missed" in table
    assert any("RMR-2" in line and "factual" in line and "novel" in line for line in table.splitlines())
    status, table, _ = summjax_command("score", data, data, "--sources", data, *flags)
    assert not status and "66.67 (50.00-100.00)" in table and f"Factual score by {model}" in table


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"metrics": "facts"}, "needs the sources"),
        ({"sources": ["a"], "checker": "x"}, "only the metric factual"),
        ({"checker": "x"}, "only the metric factual"),
        ({"sources": ["a"], "triples": "x"}, "only the metric rmr"),
        ({"sources": ["a"], "triples": "absent", "metrics": "rmr"}, "absent: no such file"),
    ],
)
def test_mistakes_are_refused(options, message):
    with pytest.raises(InputError, match=message):
        summjax.score(["a"], ["a"], **options)


def test_only_their_own_metrics_import_jax_or_spacy(supplied):
    program = (
        "import sys, summjax\n"
        "summjax.score(['a'], ['a'], sources=['a'])\n"
        f"summjax.score(['Hello'], ['a'], sources=['Hello'], metrics='rmr', triples={str(supplied)!r})\n"
        "print({'jax', 'spacy'} & set(sys.modules))"
    )
    assert subprocess.run([sys.executable, "-c", program], capture_output=True, text=True).stdout == "set()\n"
