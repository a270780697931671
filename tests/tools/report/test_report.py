import json
import re
import sys

import pytest

import summjax
from summjax.base.errors import InputError
from summjax.tools.report import curves, facts

CHINESE = {"source": "北京今天下了大雪。许多学校因此停课。", "summary": "北京大雪学校停课"}
BARN = "Mary bought a barn. It rained all day. The barn has a red roof."


def write_pairs(path, pairs):
    path.write_text("".join(json.dumps(pair) + "\n" for pair in pairs))
    return path


def data_of(page):
    return json.loads(re.search(r'id="data">(.*?)</script>', page.read_text(encoding="utf-8"), re.DOTALL)[1])


@pytest.fixture
def barn(tmp_path):
    return write_pairs(tmp_path / "test.jsonl", [{"source": BARN, "summary": "Mary buys a barn"}] * 2).parent


def test_a_checker_that_cannot_be_had_leaves_a_note_unless_it_was_asked_for(barn, monkeypatch):
    pytest.importorskip("en_core_web_sm")

    def offline():
        raise InputError("the hub cannot be reached")

    monkeypatch.setattr(facts, "load_checker", offline)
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
    monkeypatch.delattr(facts, "load_checker")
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
