import json
import re
import struct
import sys
from xml.etree import ElementTree

import pytest

import summjax
from summjax.base.errors import InputError
from summjax.data.generated import generated_pairs
from summjax.facts.checker import SentenceVerdict, Verdict
from summjax.tools.report import curves, findings
from tests.browser import HOSTILE, overflows_a_phone, saved_by

CHINESE = {"source": "北京今天下了大雪。许多学校因此停课。", "summary": "北京大雪学校停课"}
PAIRS = [
    *generated_pairs(11, seed=7),
    {"source": HOSTILE, "summary": HOSTILE},
    CHINESE,
    {"source": "", "summary": "a"},
]
BARN = "Mary bought a barn. It rained all day. The barn has a red roof."


def write_pairs(path, pairs):
    path.write_text("".join(json.dumps(pair) + "\n" for pair in pairs))
    return path


def data_of(page):
    return json.loads(re.search(r'id="data">(.*?)</script>', page.read_text(encoding="utf-8"), re.DOTALL)[1])


@pytest.fixture(scope="module")
def made(toy_run, tmp_path_factory):
    folder = tmp_path_factory.mktemp("report")
    data, models = write_pairs(folder / "test.jsonl", PAIRS).parent, [toy_run, "lead", f"lead+{toy_run}"]
    return folder / "page.html", summjax.report(models, data, folder / "page.html", facts=False, beam_size=1)


@pytest.fixture
def barn(tmp_path):
    return write_pairs(tmp_path / "test.jsonl", [{"source": BARN, "summary": "Mary buys a barn"}] * 2).parent


def numbers(page, first):
    page.locator(f'.example:first-child[data-number="{first}"]').wait_for()
    return page.locator(".example").evaluate_all("cards => cards.map(card => +card.dataset.number)")


def test_scores_curves_and_order(made, open_page, toy_run):
    path, results = made
    page, sources = open_page(path), [pair["source"] for pair in PAIRS]
    summaries = summjax.load("lead").summarize(sources)
    own = [
        summjax.score([text], [pair["summary"]])["rouge2"]["f1"]
        for text, pair in zip(summaries, PAIRS, strict=True)
    ]
    assert results[1]["rouge2"]["f1"] == pytest.approx(sum(own) / len(own))
    assert f"{results[1]['rouge2']['f1']:.2f}" in page.locator("tbody tr").nth(1).inner_text()

    logged = [json.loads(line) for line in (toy_run / "metrics.jsonl").read_text().splitlines()]
    drawn = page.locator("#main-curves figure").first.locator(".train polyline").get_attribute("points")
    assert len(drawn.split()) == sum(record["split"] == "train" for record in logged)

    assert numbers(page, 1) == list(range(1, 11))
    page.select_option("#metric", "ROUGE-2")
    page.select_option("#model", "lead")
    ranked = sorted(range(1, len(own) + 1), key=lambda number: -round(own[number - 1], 2))
    assert numbers(page, ranked[0]) == ranked[:10]
    page.click("#more")
    assert numbers(page, ranked[10]) == ranked[10:]
    assert not overflows_a_phone(page)


def test_a_word_lights_up_what_it_attended_to_and_the_map_is_saved(made, open_page, toy_run, tmp_path):
    page = open_page(made[0])
    card, source = page.locator(".example").first, PAIRS[0]["source"]
    result = next(summjax.load(toy_run).stream([source], inspect=True, beam_size=1))
    attended = [result.source_tokens[row.index(max(row))] for row in result.attention]

    def brightest():
        return card.locator('[data-shading="attention"] [style*="--heat: 1.00"]').first.inner_text()

    for system in (card.locator(".system").nth(index) for index in (0, 2)):
        system.locator(".word").last.hover()
        assert brightest() == attended[-1]
    system = card.locator(".system").first
    page.mouse.move(0, 0)
    system.locator(".text").focus()
    for word in attended:
        page.keyboard.press("ArrowRight")
        assert brightest() == word
    copied = [token for token, p_gen in zip(result.tokens, result.p_gen, strict=True) if p_gen < 0.5]
    assert 0 < len(copied) < len(result.tokens)
    assert system.locator(".word.copied").all_inner_texts() == copied

    figure = ElementTree.parse(saved_by(page, "Save SVG", tmp_path / "map.svg")).getroot()
    assert {*result.tokens, *result.source_tokens} <= {text.text for text in figure.findall(".//{*}text")}
    cells = [cell for cell in figure.findall(".//{*}rect[@class='heat']") if len(cell)]
    assert len(cells) == sum(weight > 0.0025 for row in result.attention for weight in row)
    picture = saved_by(page, "Save PNG", tmp_path / "map.png").read_bytes()
    assert struct.unpack(">4sII", picture[12:24]) == (
        b"IHDR",
        *(4 * int(figure.get(side)) for side in ("width", "height")),
    )

    card.locator(".system").nth(1).click()
    assert "".join(card.locator(".text .chosen").all_inner_texts()) == source
    assert card.locator(".heat-map").count() == 0


def test_markup_and_chinese_stay_text(made, open_page, tmp_path):
    page = open_page(made[0])
    page.fill("#search", "</TEXTAREA>")
    assert numbers(page, 12) == [12]
    assert page.locator(".source-box .text, .reference .text").all_text_contents() == [HOSTILE] * 2
    assert (page.locator("img").count(), page.locator("script").count()) == (0, 2)
    labels = list(ElementTree.parse(saved_by(page, "Save SVG", tmp_path / "map.svg")).getroot().itertext())
    assert {"<", "script", ">"} <= set(labels)
    page.fill("#search", "大雪")
    assert numbers(page, 13) == [13]
    assert page.locator(".source-box [lang=zh]").inner_text() == CHINESE["source"]


class DoubtsRain:
    def stream(self, pairs):
        for _, summary in pairs:
            lines = summary.splitlines()
            yield Verdict.of(
                [SentenceVerdict(line, "rain" not in line, 0.25, "nearest", "") for line in lines]
            )


def test_the_graph_and_unsupported_sentences(barn, open_page, monkeypatch):
    pytest.importorskip("en_core_web_sm")
    monkeypatch.setattr(findings, "load_checker", DoubtsRain)
    summjax.report("lead", barn, barn / "page.html", sentences=2, fact_examples=1)
    page = open_page(barn / "page.html")
    edge = page.locator(".edge.both", has_text="bought")
    edge.locator("text").hover()
    assert "".join(page.locator('[style*="--heat"]').all_inner_texts()).startswith("Marybought")
    assert page.locator(".edge.source", has_text="roof").count() == 1
    assert page.locator(".unsupported").all_inner_texts() == ["It rained all day."]
    assert "first 1 of 2" in page.inner_text("#notes")


def test_a_checker_that_cannot_be_had_leaves_a_note_unless_it_was_asked_for(barn, monkeypatch):
    pytest.importorskip("en_core_web_sm")

    def offline():
        raise InputError("the hub cannot be reached")

    monkeypatch.setattr(findings, "load_checker", offline)
    summjax.report("lead", barn, barn / "page.html")
    shown = data_of(barn / "page.html")
    assert shown["notes"] == ["No fact check: the hub cannot be reached"]
    assert shown["examples"][0]["triples"]
    with pytest.raises(InputError, match="missing"):
        summjax.report("lead", barn, barn / "other.html", checker=barn / "missing")
    assert not (barn / "other.html").exists()


def test_without_the_extra_the_page_says_so(barn, monkeypatch):
    monkeypatch.setitem(sys.modules, "spacy", None)
    summjax.report("lead", barn, barn / "page.html")
    assert "summjax[facts]" in data_of(barn / "page.html")["notes"][0]
    with pytest.raises(InputError, match="pip install"):
        summjax.report("lead", barn, barn / "page.html", facts=True)


def test_chinese_loads_no_checker(tmp_path, monkeypatch):
    monkeypatch.delattr(findings, "load_checker")
    summjax.report("lead", write_pairs(tmp_path / "test.jsonl", [CHINESE]).parent, tmp_path / "page.html")
    assert "English" in data_of(tmp_path / "page.html")["notes"][0]


def test_the_command_scores_all_and_shows_some(toy_corpus, summjax_command, tmp_path):
    command = ("report", "lead", "oracle", "--data", toy_corpus, "--no-facts", "-o")
    assert summjax_command(*command, tmp_path / "page.html", "--examples", 3)[0] == 0
    shown = data_of(tmp_path / "page.html")
    assert (shown["count"], len(shown["examples"]), shown["curves"]) == (21, 3, [])
    (tmp_path / "data.jsonl").write_text("precious")
    assert "not replaced" in summjax_command(*command, tmp_path / "data.jsonl")[0]
    assert (tmp_path / "data.jsonl").read_text() == "precious"
    assert "does not exist" in summjax_command(*command, tmp_path / "no" / "page.html")[0]


def test_a_long_log_is_thinned_and_a_diverged_step_left_out(toy_run, monkeypatch):
    records = [{"step": step, "split": "train", "loss": step % 2} for step in range(1, 3001)]
    monkeypatch.setattr(curves, "read_metrics", lambda _: [*records, records[-1] | {"loss": float("nan")}])
    ((line,),) = (chart["lines"] for chart in curves.training_curves([str(toy_run)]))
    assert line["points"] == [(step, 0.5) for step in range(10, 3001, 10)]
