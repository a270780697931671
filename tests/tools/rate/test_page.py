"""The rating page, used as a rater uses it."""

import csv
import json

import pytest
from selenium.webdriver import Keys

import summjax
from summjax.tools.rate.study import Study
from tests.browser import FULL, HOSTILE, PHONE, at_each_width, eventually

PAIRS = [
    {"source": HOSTILE, "summary": "<code>Bold</code> </script>"},
    {"source": "北京下雪。学校停课。", "summary": "北京 大雪"},
]
ARTICLE = " ".join(f"UNK -lrb- ## -rrb- sold {fruit} to the town ." for fruit in ["figs", "plums"] * 150)
ARTICLES = [{"source": ARTICLE, "summary": "• " + "fruit is sold and " * 20}] * 3


@pytest.fixture
def study(tmp_path):
    """Writes a new study, which has storage of its own, and returns its page."""

    def made(pairs=ARTICLES, name="page"):
        (tmp_path / "test.jsonl").write_text("\n".join(map(json.dumps, pairs)))
        summjax.make_study("lead", tmp_path, tmp_path / f"{name}.html", seed=0)
        return tmp_path / f"{name}.html"

    return made


def answers(page):
    page.find("#source .text")
    return "".join(page.each("input:checked", "element.value"))


def rate(page, keys):
    page.focus("input[type=radio]")
    page.press(keys)


def sign(page, name):
    page.find("#source .text")
    page.fill("#rater", name + Keys.ENTER)


def load(page, path):
    page.find("#file").send_keys(str(path))
    return eventually(lambda: path.name in (notice := page.text("#notice")) and notice)


@at_each_width
def test_a_rater_goes_from_the_page_to_the_figures(study, page, width, tmp_path):
    page.open(study(PAIRS), width)
    key = tmp_path / "page.key.json"
    sign(page, '=Zoë, "Z"')
    for number, item in enumerate(Study.read(key).items):
        assert page.texts("#source .text") == [item.source.replace("&amp;", "&")]
        assert page.texts(".summary .text") == [each.text for each in item.candidates]
        assert page.each("img, code, script", "element.localName") == ["script"] * 2
        by_person = [each.systems == ("reference",) for each in item.candidates]
        page.press(Keys.TAB, *("543" if person else "12" + "13"[number] for person in by_person))
        page.press("ab"[by_person.index(number == 0)], Keys.ENTER)
    saved = page.downloaded(tmp_path / "ratings.csv")
    assert page.is_visible("#notice")
    assert page.text("#notice").startswith("Saved ratings-")
    assert not page.overflows()
    assert list(csv.reader(saved.read_text(encoding="utf-8").splitlines()))[1][1] == '\'=Zoë, "Z"'

    results = summjax.read_ratings(key, saved)
    means = [[system[name]["mean"] for name in list(results["alpha"])[:3]] for system in results["systems"]]
    assert means == [[1, 2, 2], [5, 4, 3]]
    assert (results["turing_test"]["mean"], results["answers"]) == (50, {'=zoë, "z"': 14})
    assert "saved" in page.text("#saved")
    rate(page, Keys.DELETE)
    assert page.text("#saved") == ""


@at_each_width
def test_the_source_is_in_sight_and_one_key_away_from_every_question(study, page, width):
    page.open(study(), width)
    assert page.text("#source").startswith("[?] (##) sold figs to the town.")
    assert page.text("#legend") == "[?] stands for a missing word. Each # stands for a hidden digit."
    rate(page, "12345")
    question = page.focused()
    assert page.is_visible(":focus")
    page.scroll_to("article", block="end")
    assert page.is_visible("#source")
    page.press("s", Keys.END)
    eventually(lambda: page.each("#source", "element.scrollTop")[0])
    page.press("s")
    assert page.focused() == question
    page.run("scrollTo(0, document.body.scrollHeight)")
    page.focus("input[type=radio]")
    eventually(lambda: page.is_visible(":focus"))


@at_each_width
def test_no_answer_is_given_by_accident_and_any_can_be_cleared(study, page, width):
    page.open(study(), width)
    page.click("input[value='4']", times=2 if width > PHONE else 1)
    assert answers(page) == "4"
    page.click("input[value='2']")
    page.click("input[value='3']", 1)
    page.click("input[value='2']")
    assert answers(page) == "3"
    page.press(Keys.TAB, Keys.DELETE)
    assert answers(page) == ""
    page.hold("5")
    assert answers(page) == "5"

    # Wherever the second click of a double click on Next lands, let an answer lie there.
    page.run("""document.getElementById("next").addEventListener("click", () => {
      document.querySelector("input[type=radio]").style = "position: fixed; inset: 0; z-index: 9";
    })""")
    page.click("#next", times=2)
    assert (page.text("#position"), answers(page)) == ("Source 2 of 3", "")


def test_raters_who_share_a_browser_keep_their_own_answers(study, page):
    page.open(study())
    answers(page)
    rate(page, "12")
    sign(page, "Ann")
    assert answers(page) == "12"
    sign(page, "Anna")
    assert answers(page) == ""
    rate(page, "543")
    page.reload()
    assert (answers(page), page.each("#rater", "element.value")) == ("543", ["Anna"])
    sign(page, " ANN")
    assert answers(page) == "12"
    assert page.texts("#take-over") == []

    sign(page, "Anne")
    page.click("#take-over")
    page.reload()
    assert answers(page) == "12"
    assert page.texts("#other-raters button") == ["“Anna”: 3 answers"]
    page.click("#reset")
    page.dialog().accept()
    sign(page, "Anne")
    assert answers(page) == ""
    page.click("#other-raters button")
    assert answers(page) == "543"


def test_answers_belong_to_one_study_and_reach_its_other_tabs(study, page):
    first = study()
    page.open(first)
    sign(page, "Ann")
    with page.other_tab(first):
        answers(page)
        rate(page, "4")
        sign(page, "Bob")
    eventually(lambda: answers(page) == "4")
    page.reload()
    assert answers(page) == "4"
    page.open(study(name="other"))
    sign(page, "Ann")
    assert answers(page) == ""


@pytest.mark.parametrize("methods", [["setItem"], ["setItem", "getItem"]], ids=["full", "forbidden"])
def test_answers_outlast_a_failing_storage(study, page, tmp_path, methods):
    page.open(study())
    answers(page)
    page.run("for (const name of arguments[0]) Storage.prototype[name] = () => { throw Error() }", methods)
    rate(page, "12")
    for name, expected in (("Ann", "12"), ("Bob", ""), ("Ann", "12")):
        sign(page, name)
        assert answers(page) == expected
    assert "does not keep" in page.text("#no-storage")
    closes_unasked = "return dispatchEvent(new Event('beforeunload', {cancelable: true}))"
    assert not page.run(closes_unasked)
    page.click("#save")
    saved = page.downloaded(tmp_path / "ratings.csv")
    assert summjax.read_ratings(tmp_path / "page.key.json", saved)["answers"] == {"ann": 2}
    assert page.run(closes_unasked)


def test_a_saved_file_loads_again_and_a_bad_one_changes_nothing(study, page, tmp_path):
    page.open(study(), FULL)
    sign(page, '=A; "B"')
    rate(page, "12345")
    page.click("#save")
    saved = page.downloaded(tmp_path / "ratings.csv")
    rate(page, "5")
    page.find("#file").send_keys(str(saved))
    question = page.dialog()
    assert "replace 1 answer" in question.text
    question.dismiss()

    text, study_id = saved.read_text(encoding="utf-8"), Study.read(tmp_path / "page.key.json").id
    bad = {
        "another study (line 2)": text.replace(study_id, "other"),
        "a row lacks cells (line 7)": text[:-6],
        "9 is not on the scale (line 3)": text.replace(",4,5,", ",4,9,"),
        "no summary A in example 7": text.replace(",3,A,", ",7,A,"),
        "several people (line 8)": f"{text}{study_id},Bob,1,A,1,1,1,0",
        "no file of ratings": "\0\x01PK",
    }
    for number, (message, content) in enumerate(bad.items()):
        (tmp_path / f"{number}.csv").write_text(content, encoding="utf-8")
        assert message in load(page, tmp_path / f"{number}.csv")
    assert answers(page) == "52345"

    page.run("localStorage.clear(); sessionStorage.clear()")
    page.reload()
    assert answers(page) == ""
    with (tmp_path / "resaved.csv").open("w", encoding="utf-8", newline="") as file:
        header, *rows = csv.reader(text.removeprefix("\ufeff").splitlines())
        csv.writer(file, delimiter=";").writerows([["Ratings"], [], map(str.upper, header), *rows, [""] * 8])
    for path in (saved, tmp_path / "resaved.csv"):
        assert "Loaded 5 answers" in load(page, path)
        assert (answers(page), page.each("#rater", "element.value")) == ("12345", ['=A; "B"'])
