"""The report, used as a researcher uses it."""

import importlib
import json
import struct
from xml.etree import ElementTree

import numpy as np
import pytest
from selenium.webdriver import Keys

import summjax
from summjax.base.summarizer import Summary
from summjax.data.generated import generated_pairs
from summjax.facts.checker import SentenceVerdict, Verdict
from summjax.tools.report import facts
from tests.browser import HOSTILE, WIDTHS, at_each_width, eventually

CHINESE = {"source": "北京今天下了大雪。许多学校因此停课。", "summary": "北京大雪学校停课"}
PAIRS = [
    *generated_pairs(11, seed=7),
    {"source": HOSTILE, "summary": HOSTILE},
    CHINESE,
    {"source": "", "summary": "a"},
]
FIRST = ".example:first-child"
LONG_WORD = "Donaudampfschifffahrtselektrizitaetenhauptbetriebswerk"


def report_on(pairs, models, folder, **options):
    (folder / "test.jsonl").write_text("".join(json.dumps(pair) + "\n" for pair in pairs))
    return folder / "page.html", summjax.report(models, folder, folder / "page.html", **options)


@pytest.fixture(scope="module")
def made(toy_run, tmp_path_factory):
    models = [toy_run, f"lead+{toy_run}", "lead"]
    return report_on(PAIRS, models, tmp_path_factory.mktemp("report"), facts=False, beam_size=1)


@pytest.fixture(scope="module")
def long_article(tmp_path_factory):
    """Two models with the same attention: a peak for each token, and a little on `hub`, which adds up."""
    read = ["😀", *(f"w{number}" for number in range(600)), "hub", "needle", "(a+b)", "un", "fit", LONG_WORD]
    written = [LONG_WORD, "un", "fit", *(f"w{number}" for number in range(0, 600, 10))]
    attention = np.zeros((len(written), len(read)))
    attention[range(len(written)), list(map(read.index, written))] = 0.5
    attention[:, read.index("hub")] = 0.015
    result = Summary(
        " ".join(written).replace("un fit", "unfit"),
        tokens=written,
        source_tokens=read,
        attention=attention.tolist(),
        p_gen=[0.9] * len(written),
        copy_share=[1, 0.5001, 0.4999] + [0] * 60,
        continues_word=[token == "fit" for token in written],
        source_continues_word=[token == "fit" for token in read],
    )
    pair = {"source": " ".join(read).replace("un fit", "unfit"), "summary": "word " * 600}
    streams = [(f"runs/{name}-with-a-name-that-fills-its-menu", iter([result] * 2)) for name in "ab"]
    with pytest.MonkeyPatch.context() as patch:
        module = importlib.import_module("summjax.tools.report")
        patch.setattr(module, "summarize_with_each", lambda *_, **__: streams)
        patch.setattr(module, "training_curves", lambda _: [])
        return report_on([pair] * 2, "lead", tmp_path_factory.mktemp("long"), facts=False)[0]


def numbers(page, first):
    page.find(f'{FIRST}[data-number="{first}"]')
    return page.each(".example", "+element.dataset.number")


def saved_map(page, folder):
    page.click(".save-svg")
    return ElementTree.parse(page.downloaded(folder / "map.svg")).getroot()


def labels_of(figure):
    return [text.text for text in figure.findall(".//{*}text")]


def test_scores_and_curves(made, page, toy_run):
    path, results = made
    page.open(path)
    assert f"{results[2]['rouge2']['f1']:.2f}" in page.texts("tbody tr")[2]
    logged = [json.loads(line) for line in (toy_run / "metrics.jsonl").read_text().splitlines()]
    drawn = page.each("#main-curves .train polyline", "element.points.length")[0]
    assert drawn == sum(record["split"] == "train" for record in logged)


def test_examples_seen_in_training_are_counted(page, toy_run, toy_corpus, tmp_path):
    trained_on = map(json.loads, (toy_corpus / "train.jsonl").read_text().splitlines()[:2])
    path, results = report_on([*trained_on, CHINESE], [toy_run, "lead"], tmp_path, facts=False, beam_size=1)
    assert [result.get("seen_in_training") for result in results] == [2, None]
    page.open(path)
    assert (
        page.text("#seen")
        == f"{toy_run} saw 2 of the 3 scored examples in training, which inflates its scores"
    )


@at_each_width
def test_the_order_and_the_page_outlast_a_reload(made, page, width):
    summaries = summjax.load("lead").summarize([pair["source"] for pair in PAIRS])
    own = [
        summjax.score([text], [pair["summary"]])["rouge2"]["f1"]
        for text, pair in zip(summaries, PAIRS, strict=True)
    ]
    assert made[1][2]["rouge2"]["f1"] == pytest.approx(sum(own) / len(own))
    ranked = sorted(range(1, len(own) + 1), key=lambda number: -round(own[number - 1], 2))
    page.open(made[0], width)
    assert numbers(page, 1) == list(range(1, 11))
    page.choose("#metric", "ROUGE-2")
    page.choose("#model", "lead")
    assert numbers(page, ranked[0]) == ranked[:10]
    page.click("#more")
    assert numbers(page, ranked[10]) == ranked[10:]
    page.reload()
    assert numbers(page, ranked[10]) == ranked[10:]
    assert page.each("select", "element.value") == ["best", "ROUGE-2", "lead"]
    assert not page.overflows()


def test_a_word_lights_up_what_it_attended_to_and_the_map_is_saved(made, page, toy_run, tmp_path):
    page.open(made[0])
    result = next(summjax.load(toy_run).stream([PAIRS[0]["source"]], inspect=True, beam_size=1))
    attended = [result.source_tokens[row.index(max(row))] for row in result.attention]

    def brightest():
        return page.texts(f'{FIRST} [data-shading="attention"] [style*="--heat: 1.00"]')[0]

    for system in (2, 3):
        page.hover(f"{FIRST} .system:nth-child({system}) .word", -1)
        assert brightest() == attended[-1]
    page.hover(f"{FIRST} .reference")
    page.focus(".system .text")
    for word in attended:
        page.press(Keys.ARROW_RIGHT)
        assert brightest() == word
    copied = [token for token, share in zip(result.tokens, result.copy_share, strict=True) if share >= 0.5]
    assert 0 < len(copied) < len(result.tokens)
    assert page.texts(f"{FIRST} .system:nth-child(2) .word.copied") == copied

    figure = saved_map(page, tmp_path)
    assert {*result.tokens, *result.source_tokens} <= set(labels_of(figure))
    cells = [cell for cell in figure.findall(".//{*}rect[@class='heat']") if len(cell)]
    assert len(cells) == sum(weight > 0.0025 for row in result.attention for weight in row)
    page.click(".save-png")
    header = struct.unpack(">4sII", page.downloaded(tmp_path / "map.png").read_bytes()[12:24])
    assert header == (b"IHDR", *(4 * int(figure.get(side)) for side in ("width", "height")))

    page.click(".system", 2)
    assert "".join(page.texts(f"{FIRST} .text .chosen")) == PAIRS[0]["source"]


@at_each_width
def test_tab_reaches_the_map_of_any_model_past_those_without_one(made, page, toy_run, width):
    page.open(made[0], width)
    page.focus(".system .text")
    page.press(Keys.TAB * 4)
    assert (page.focused().text, page.texts(".figure summary .faint")[0]) == ("Save SVG", str(toy_run))
    page.focus(".system .text", 1)
    page.press(Keys.ENTER, Keys.TAB, Keys.ENTER, Keys.TAB * 2)
    assert (page.focused().text, page.texts(".figure summary .faint")[0]) == ("Save SVG", f"lead+{toy_run}")
    assert page.is_visible(":focus")


def test_the_copy_share_decides_what_is_marked_as_copied(long_article, page):
    page.open(long_article)
    page.hover(".word")
    assert "100% by copying, p_gen 0.90" in page.text(".readout")
    assert page.texts(f"{FIRST} .system[aria-current] .word.copied") == [LONG_WORD, "un"]
    assert page.texts(".remarks span")[:2] == ["2 copied", "61 generated"]


def test_a_saved_map_has_whole_labels_joined_pieces_and_the_most_covered(long_article, page, tmp_path):
    page.open(long_article)
    labels = labels_of(saved_map(page, tmp_path))
    assert [labels.count(label) for label in (LONG_WORD, "un·", "·fit", "hub", "w5")] == [2, 2, 2, 1, 0]
    page.open(tmp_path / "map.svg")
    edges = page.each("svg, text", "element.getBoundingClientRect().toJSON()")
    assert min(min(edge["left"], edge["top"]) for edge in edges) == 0
    assert max(edge["right"] for edge in edges) == edges[0]["right"]


def test_nothing_covers_the_header_of_a_source(long_article, page):
    page.open(long_article)
    for width in WIDTHS:
        page.resize(width)
        eventually(
            lambda: page.scroll_to(".reference", block="center") and page.is_visible(".source-side h3")
        )
        assert page.each(".source-side", "element.offsetTop > element.parentNode.offsetTop")[0]  # It sticks.
        assert not page.overflows()


@at_each_width
def test_search_marks_its_match_and_scrolls_to_it(long_article, page, width):
    page.open(long_article, width)
    page.fill("#search", "DLE  (a+")
    eventually(lambda: "".join(page.texts(f"{FIRST} mark")) == "dle (a+" and page.is_visible("mark"))
    assert page.is_visible("#search")


def test_markup_and_chinese_stay_text(made, page, tmp_path):
    page.open(made[0])
    page.fill("#search", "</TEXTAREA>")
    eventually(lambda: "".join(page.texts(".reference mark")) == "</textarea>")
    assert numbers(page, 12) == [12]
    assert page.texts(".source-box .text, .reference .text") == [HOSTILE] * 2
    assert page.each("img, script", "element.localName") == ["script"] * 2
    assert {"<", "script", ">"} <= set(labels_of(saved_map(page, tmp_path)))
    page.fill("#search", "大雪")
    assert numbers(page, 13) == [13]
    assert page.texts(".source-box [lang=zh]") == [CHINESE["source"]]


class DoubtsRain:
    def stream(self, pairs):
        for _, summary in pairs:
            lines = summary.splitlines()
            yield Verdict.of(
                [SentenceVerdict(line, "rain" not in line, 0.25, "nearest", "") for line in lines]
            )


def test_the_graph_and_unsupported_sentences(page, monkeypatch, tmp_path):
    pytest.importorskip("en_core_web_sm")
    monkeypatch.setattr(facts, "load_checker", DoubtsRain)
    pair = {"source": "Mary bought a barn. It rained all day. The barn has a red roof.", "summary": "A barn"}
    page.open(report_on([pair] * 2, "lead", tmp_path, sentences=2, fact_examples=1)[0])
    page.find(".edge")
    page.hover(".edge.both text", page.texts(".edge.both text").index("bought"))
    assert "".join(page.texts('[style*="--heat"]')).startswith("Marybought")
    assert sum("roof" in edge for edge in page.texts(".edge.source")) == 1
    assert page.texts(".unsupported") == ["It rained all day."]
    assert page.text(".doubt").startswith("Unsupported (25% chance that the source supports it)")
    assert "first 1 of 2" in page.text("#notes")
