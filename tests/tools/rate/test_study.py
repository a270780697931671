import collections
import json

import pytest

import summjax
from summjax.base.errors import InputError
from summjax.tools.rate.study import Study


@pytest.fixture
def data(tmp_path):
    (tmp_path / "test.jsonl").write_text(json.dumps({"source": "Rain fell.", "summary": "rain"}))
    return tmp_path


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
