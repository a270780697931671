import re

import pytest

from summjax.metrics import compare, score
from summjax.tools.tables.scores import print_comparison, print_scores


def row(printed, start):
    return next(line for line in printed.splitlines() if line.startswith(start)).removeprefix(start).split()


def duc_comparison(count, name="long"):
    systems = [("short", ["rain"] * count), (name, ["rain hits north"] * count)]
    return compare(systems, [["rain hits north wales"] * 4] * count, protocol="duc2004")


def test_scores_come_with_intervals_and_settings(capsys):
    print_scores(score(["rain fell", ""], ["rain fell"] * 2, metrics="rouge1,bleu", sources=["rain", "snow"]))
    printed = capsys.readouterr().out
    assert row(printed, "ROUGE-1") == ["50.00", "(0.00-100.00)"] * 3
    assert row(printed, "novel 1-grams") == ["50.00", "(50.00-50.00)", "75.00"]
    assert row(printed, "novel 3-grams") == ["n/a", "n/a"]
    assert "tokenizer unicode, stemmer NLTK's Porter" in printed
    assert "1 of 2 summaries are empty" in printed


def test_a_whole_test_set_is_shown_with_the_test_and_published_results(capsys):
    print_comparison(duc_comparison(500))
    printed = capsys.readouterr().out
    assert "ROUGE-1 recall" in printed
    assert row(printed, "long") == ["75.00", "66.67", "75.00"]
    assert "+50.00 p=0.001" in printed
    assert row(printed, "ABS+ (Rush et al. 2015)") == ["28.18", "8.49", "23.81"]
    assert "quoted, not measured" in printed


def test_a_part_of_a_test_set_gets_no_published_results(capsys):
    print_comparison(duc_comparison(20))
    printed = capsys.readouterr().out
    assert "Rush" not in printed
    assert "Not comparable with published scores: the test set has 500 examples" in printed


@pytest.mark.parametrize("name", ["runs/[/bold]", "[red]a[/red]", ":smile:", "runs/" + "long-name/" * 12])
def test_names_and_digits_are_printed_whole(capsys, monkeypatch, name):
    monkeypatch.setenv("COLUMNS", "40")
    print_comparison(duc_comparison(2, name))
    assert row(capsys.readouterr().out, name) == ["75.00", "66.67", "75.00"]


def test_chosen_metrics_and_copying_get_columns(capsys):
    print_comparison(
        compare([("a", ["rain fell"])], ["snow fell"], metrics="rougeSU4,meteor", sources=["rain fell"])
    )
    printed = capsys.readouterr().out
    headers = [re.split(r"\s{2,}", table.splitlines()[0].strip()) for table in printed.split("\n\n")[:2]]
    assert headers == [["ROUGE-SU4 F1", "METEOR"], ["novel 2-grams", "repeated 3-grams", "length"]]
    assert row(printed, "references") == ["100.00", "n/a", "2.00"]
