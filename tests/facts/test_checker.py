import itertools
import json

import numpy as np
import pytest

import summjax
from summjax.base.errors import InputError
from summjax.base.summarizer import Summarizer, Summary
from summjax.extractive.compress import ExtractThenCompress
from summjax.facts.calibration import DEFAULT_MODEL, WEIGHTS, Calibration
from summjax.facts.checker import Checker
from summjax.facts.evidence import Article
from tests.pretrained.tiny import write_bert

NLI = ("contradiction", "neutral", "entailment")
SOURCE = "The pier is shut. Ferries stay in port."


class Scripted:
    """A classifier that believes a claim as many percent as the claim's last word says."""

    def __init__(self, labels=("consistent", "inconsistent")):
        self.labels, self.seen = labels, []

    def logits(self, pairs):
        self.seen += pairs
        shares = np.array([int(claim.split()[-1].strip(".")) / 100 for _, claim in pairs])
        return np.log(np.stack([shares, 1 - shares], axis=1))


class Listed(Summarizer):
    """Its n best are the same for every text."""

    def _stream(self, texts, sentences, tokenized, options):
        best, *others = [Summary(f"Odds {odds}", length=odds) for odds in (20, 70, 90, 40, 95)]
        for _ in texts:
            yield Summary(best.summary, source_truncated=True, alternatives=others[: options["n_best"] - 1])


@pytest.fixture
def checker():
    return Checker(Scripted(), "scripted")


@pytest.fixture(scope="module")
def tiny_model(tmp_path_factory):
    return write_bert(tmp_path_factory.mktemp("nli"), NLI)


def test_the_weakest_sentence_decides_and_the_score_is_the_mean(checker):
    verdict = checker.check(SOURCE, "The pier has 80. Ferries have 30.\nThe pier is shut.")
    assert [each.probability for each in verdict.sentences] == pytest.approx([0.8, 0.3, 1])
    assert [each.consistent for each in verdict.sentences] == [True, False, True]
    assert (verdict.consistent, verdict.evidence) == (False, "Ferries stay in port.")
    assert (verdict.probability, verdict.score) == pytest.approx((0.3, 0.7))


def test_the_model_reads_duplicates_once_and_copies_and_blanks_never(checker, caplog):
    sources = [SOURCE, SOURCE, SOURCE, SOURCE, " "]
    verdicts = checker.check(sources, ["Odds 60", "Odds 60", "the pier is shut .", "", "Odds 99"])
    assert [each.probability for each in verdicts] == pytest.approx([0.6, 0.6, 1, 0, 0])
    assert checker.classifier.seen == [(SOURCE, "Odds 60")]
    assert "2 of 5 pairs have an empty" in caplog.text


def test_an_endless_stream_is_judged_in_order(checker):
    pairs = ((SOURCE, f"Odds {number % 99 + 1}") for number in itertools.count())
    found = [round(100 * each.probability) for each in itertools.islice(checker.stream(pairs), 600)]
    assert found == [number % 99 + 1 for number in range(600)]


@pytest.mark.parametrize(
    "labels", [("0", "1"), ("false", "true"), ("INCORRECT", "CORRECT"), ("LABEL_0", "LABEL_1")]
)
def test_the_supporting_label_is_found_by_its_name(labels):
    assert Checker(Scripted(labels), "a").check(SOURCE, "Odds 10").probability == pytest.approx(0.9)


@pytest.mark.parametrize("labels", [(), ("negative", "positive"), ("LABEL_0", "LABEL_1", "LABEL_2")])
def test_other_classifiers_are_refused(labels):
    with pytest.raises(InputError, match="some/model: can't check facts"):
        Checker(Scripted(labels), "some/model")


def test_the_same_logits_count_for_less_the_more_a_claim_is_spliced():
    article = Article(
        "The mother of a man left in the woods was arrested. Police in Ohio thanked the public."
    )
    excerpt, reworded = "A man left in the woods", "Somebody's mother got caught"
    claims = [excerpt, reworded, "The mother was arrested", "The mother of a man thanked the public"]
    evidence, calibration = list(map(article.evidence, claims)), Calibration.of("", NLI)
    signals = calibration.signals(np.zeros((4, 3)), evidence)
    found = [signals[name].tolist() for name in ("excerpt", "seams", "scattered")]
    assert found == [[1, 0, 0, 0], [0, 0, 1, 1], [0, 0, 0, 1]]
    assert (np.diff(calibration(np.tile([-3.0, 0, 3], (4, 1)), evidence)) < 0).all()


def test_the_default_model_warns_once_of_chinese(caplog):
    checker = Checker(Scripted(), DEFAULT_MODEL)
    for _ in range(2):
        checker.check("港口今天关闭。", "港口今天已经开放了 50")
    assert caplog.text.count("only English") == 1


def test_mistaken_arguments_are_named(checker):
    with pytest.raises(InputError, match="1 summaries need as many sources, not 2"):
        checker.check([SOURCE, SOURCE], ["Odds 5"])
    with pytest.raises(InputError, match="text 1 is NoneType"):
        checker.check([SOURCE], [None])
    with pytest.raises(InputError, match="load_checker"):
        Listed().summarize(SOURCE, most_consistent=True)


def test_the_most_consistent_of_the_n_best_is_chosen(checker):
    (chosen,) = Listed().stream([SOURCE], most_consistent=checker)
    assert (chosen.summary, chosen.length, chosen.source_truncated) == ("Odds 90", 90, True)
    assert (chosen.consistency, chosen.alternatives) == (pytest.approx(0.9), None)
    (chosen,) = Listed().stream([SOURCE], most_consistent=checker, n_best=5)
    assert [each.summary[-2:] for each in (chosen, *chosen.alternatives)] == ["95", "90", "70", "40", "20"]
    assert Listed().summarize([SOURCE] * 300, most_consistent=checker, beam_size=2) == ["Odds 70"] * 300


def test_an_extract_is_only_judged(checker):
    (only,) = summjax.load("lead").stream([SOURCE], sentences=1, most_consistent=checker)
    assert (only.summary, only.consistency) == ("The pier is shut.", 1)


def test_a_compressor_chooses_for_each_sentence(checker):
    pair = ExtractThenCompress(summjax.load("lead"), Listed())
    assert pair.summarize(SOURCE, most_consistent=checker) == "Odds 90"
    assert {premise for premise, _ in checker.classifier.seen} == {
        "The pier is shut.",
        "Ferries stay in port.",
    }


def test_summarize_takes_a_checker(summjax_command, tiny_model, toy_run, toy_corpus):
    inputs = next(toy_corpus.glob("test*"))
    _, plain, _ = summjax_command("summarize", toy_run, inputs, "--json", "--set", "n_best=3")
    code, out, _ = summjax_command(
        "summarize", toy_run, inputs, "--json", "--set", "n_best=3", "--checker", tiny_model
    )
    assert code == 0
    for before, after in zip(*(map(json.loads, each.splitlines()) for each in (plain, out)), strict=True):
        old, new = ([each, *each["alternatives"]] for each in (before, after))
        assert sorted(each["summary"] for each in old) == sorted(each["summary"] for each in new)
        assert after["consistency"] == max(each["consistency"] for each in new)


def test_summarize_keeps_chinese_readable(summjax_command, tmp_path):
    (tmp_path / "a.txt").write_text("港口今天关闭。", encoding="utf-8")
    assert "港口今天关闭。" in summjax_command("summarize", "lead", tmp_path / "a.txt", "--json")[1]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.jsonl", '{"source": "a b c", "claim": "d e"}\n\n{"source": "f g", "summary": "f g"}\n'),
        ("a.csv", "\ufeffArticle;Claim\r\na b c;d e\r\nf g;f g\r\n"),
    ],
)
def test_the_command_prints_the_models_probability(summjax_command, tiny_model, tmp_path, name, content):
    (tmp_path / name).write_text(content, encoding="utf-8")
    code, out, _ = summjax_command("check", tmp_path / name, "--model", tiny_model, "--json")
    first, second = map(json.loads, out.splitlines())
    contradiction, _, entailment = summjax.load_classifier(tiny_model).classify([("A b c", "D e")])[0]
    odds = np.exp(WEIGHTS["bias"]) * (entailment / (1 - entailment)) ** WEIGHTS["support"]
    odds *= (entailment / contradiction) ** WEIGHTS["over_contradiction"]
    expected = odds / (1 + odds)
    assert (code, first["consistent"], first["evidence"]) == (0, expected >= 0.5, "a b c")
    assert (first["probability"], second["probability"]) == pytest.approx((expected, 1), abs=1e-5)
    assert "2: consistent 1.00" in summjax_command("check", tmp_path / name, "--model", tiny_model)[1]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "has no records"),
        ('{"source": "a"}', "line 1: no field claim"),
        ('{"source": "a", "summaries": ["a", "b"]}', "line 1: has several summaries"),
    ],
)
def test_a_wrong_file_is_refused_before_the_model_loads(summjax_command, tmp_path, content, message):
    (tmp_path / "a.jsonl").write_text(content)
    assert message in summjax_command("check", tmp_path / "a.jsonl", "--model", tmp_path / "absent")[0]


def test_the_default_model_tells_who_won():
    wrong = ["Argentina beat Germany", "Germany won 2-0", "argentina beat germany 3-2 ."]
    right = [
        "Germany beat Argentina",
        "Germany defeated Argentina 3-2.",
        "Germany won.",
        "Argentina lost to Germany.",
    ]
    verdicts = summjax.check("Germany beat Argentina 3-2", wrong + right)
    assert [each.consistent for each in verdicts] == [False] * 3 + [True] * 4
