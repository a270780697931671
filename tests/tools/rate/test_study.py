import collections
import csv
import json

import pytest

import summjax
from summjax.base.errors import InputError
from summjax.tools.rate.study import Study
from tests.browser import HOSTILE, overflows_a_phone, saved_by

PAIRS = [
    {"source": HOSTILE, "summary": "<b>Bold</b> </script>"},
    {"source": "北京下雪。学校停课。", "summary": "北京 大雪"},
]


@pytest.fixture
def data(tmp_path):
    (tmp_path / "test.jsonl").write_text("\n".join(map(json.dumps, PAIRS)))
    return tmp_path


def answers_on(page):
    page.locator("#source .text").wait_for()
    return [radio.input_value() for radio in page.locator("input:checked").all()]


def test_the_page_tells_nothing_about_the_systems(toy_corpus, tmp_path):
    models = ["lead", "lexrank"]
    keys = [
        summjax.make_study(models, toy_corpus, tmp_path / name, split="train", examples=200, seed=1)
        for name in ("one.html", "two.html")
    ]
    one, two = map(Study.read, keys)
    assert one.items == two.items
    assert one.id != two.id
    page = (tmp_path / "one.html").read_text(encoding="utf-8")
    assert [
        word for word in ("lexrank", "reference", "seed", "systems", str(toy_corpus)) if word in page
    ] == []
    assert [item.number for item in one.items] != sorted(item.number for item in one.items)
    # Both methods take the only sentence, so they share a summary.
    first = collections.Counter(item.candidates[0].systems for item in one.items)
    assert first.keys() == {("lead", "lexrank"), ("reference",)}
    assert 75 < first["reference",] < 125


def test_no_key_or_page_is_ever_overwritten(data, summjax_command):
    command = ("rate", "make", "lead", "--data", data, "-o")
    assert summjax_command(*command, data / "a.html")[0] == 0
    before = {path: path.read_bytes() for path in data.iterdir()}
    for page, key in (("a.html", "b.json"), ("b.html", "a.key.json"), ("a.key.json", "b.json")):
        assert "exists" in summjax_command(*command, data / page, "--key", data / key)[0]
    assert "of its own" in summjax_command(*command, data / "b.html", "--key", data / "b.html")[0]
    with pytest.raises(InputError, match="twice"):
        summjax.make_study(["lead", "lead"], data, data / "b.html")
    assert {path: path.read_bytes() for path in data.iterdir()} == before


def test_a_rater_goes_from_the_page_to_the_figures(data, open_page):
    key = summjax.make_study("lead", data, data / "page.html")
    page = open_page(data / "page.html")
    assert answers_on(page) == []
    page.fill("#rater", '=Zoë, "Z"')
    for number, item in enumerate(Study.read(key).items):
        assert page.locator("#source .text").text_content() == item.source
        assert page.locator(".summary .text").all_text_contents() == [each.text for each in item.candidates]
        assert (page.locator("img, b").count(), page.locator("script").count()) == (0, 2)
        by_person = [each.systems == ("reference",) for each in item.candidates]
        page.locator("input[type=radio]").first.focus()
        page.keyboard.type("".join("543" if person else "12" + "13"[number] for person in by_person))
        page.keyboard.type("ab"[by_person.index(number == 0)])
        if number == 0:
            page.keyboard.press("Enter")
            page.reload()
            assert answers_on(page) == []  # It is at the second example.
            partial = saved_by(page, "Save ratings", data / "partial.csv")
    assert page.inner_text("#done") == "2 of 2 examples done"
    whole = saved_by(page, "Finish and save", data / "whole.csv")
    assert list(csv.reader(whole.read_text(encoding="utf-8").splitlines()))[1][1] == '\'=Zoë, "Z"'

    results = summjax.read_ratings(key, [partial, whole])
    means = [[system[name]["mean"] for name in list(results["alpha"])[:3]] for system in results["systems"]]
    assert means == [[1, 2, 2], [5, 4, 3]]
    assert (results["turing_test"]["mean"], results["answers"]) == (50, {'=zoë, "z"': 14})
    assert not overflows_a_phone(page)


def test_progress_belongs_to_one_study_and_reaches_its_other_tabs(data, open_page):
    for name in ("one.html", "two.html"):
        summjax.make_study("lead", data, data / name, seed=0)
    page, tab = open_page(data / "one.html"), open_page(data / "one.html")
    assert answers_on(tab) == []
    page.get_by_role("radio", name="4").first.check()
    tab.locator("input:checked").wait_for()
    assert answers_on(open_page(data / "two.html")) == []
    page.reload()
    assert answers_on(page) == ["4"]
    page.once("dialog", lambda dialog: dialog.accept())
    page.click("#reset")
    page.reload()
    assert answers_on(page) == []
