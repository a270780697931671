import json
import os
import random
import re
import subprocess
import sys

import pytest

import summjax
from summjax.base.errors import InputError
from summjax.knowledge import extraction
from summjax.knowledge.extraction import mentions
from summjax.knowledge.sentences import MAX_SENTENCE_WORDS, is_english, sentence_ranges

pytest.importorskip("en_core_web_sm")

TEXT = "Germany beat Argentina.  Tim Cook, the head of Apple,\nvisited Paris."


@pytest.fixture(autouse=True)
def own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("SUMMJAX_CACHE", str(tmp_path / "cache"))


def test_spans_point_at_the_words():
    [found] = mentions([TEXT])
    assert [[[TEXT[a:b] for a, b in part] for part in each.spans] for each in found] == [
        [["Germany"], ["beat"], ["Argentina"]],
        [["Tim Cook"], [], ["head of Apple"]],
        [["Tim Cook"], ["visited"], ["Paris"]],
    ]
    assert list(mentions([TEXT], max_words=3)) == [found[:1]]
    assert list(mentions([TEXT], max_words=4)) == [found]


def test_the_command_answers_each_input_in_order(summjax_command, tmp_path):
    (path := tmp_path / "in.txt").write_text(
        "Spain won the cup.\n\n北京是中国的首都。\nHello!\nHe ate figs.\n"
    )
    status, output, log = summjax_command("triples", path, "--lines", "--json")
    expected = [[["Spain", "won", "cup"]], [], [], [], [["He", "ate", "figs"]]]
    assert not status and [json.loads(line)["triples"] for line in output.splitlines()] == expected
    assert "1 of 5 texts do not look like English" in log
    (saved := tmp_path / "triples.jsonl").write_text(output)
    assert summjax_command("triples", path, "--lines", "--json", "--triples", saved)[1] == output
    assert summjax_command("triples", path, "--lines")[1] == "1\tSpain\twon\tcup\n5\tHe\tate\tfigs\n"


def test_half_an_emoji_stops_nothing():
    assert summjax.triples(["Tom\ud83d left. Ann ate figs."])[0][-1] == ("Ann", "ate", "figs")


def test_a_cache_from_elsewhere_needs_no_spacy(tmp_path, monkeypatch):
    expected = summjax.triples([TEXT])
    monkeypatch.setenv("SUMMJAX_CACHE", str((tmp_path / "cache").rename(tmp_path / "moved")))
    monkeypatch.setitem(sys.modules, "spacy", None)
    assert summjax.triples([TEXT, "Germany beat Argentina."]) == [*expected, expected[0][:1]]
    with pytest.raises(InputError, match=r"needs spacy.*pip install"):
        summjax.triples(["Spain won the cup."])


def test_a_missing_model_names_the_command(monkeypatch):
    monkeypatch.setitem(sys.modules, "en_core_web_sm", None)
    with pytest.raises(InputError, match="spacy download en_core_web_sm"):
        summjax.triples([TEXT])


def test_a_damaged_cache_is_made_again(tmp_path):
    expected = summjax.triples([TEXT])
    [file] = (tmp_path / "cache/triples").iterdir()
    whole = file.read_bytes()
    half, digit = len(whole) // 2, re.compile(rb"(?<=\[)\d(?=,)")
    altered = digit.sub(b"9", whole)  # SQLite itself would not notice.
    assert altered != whole
    for damaged in (b"damaged " * 100, whole[:half], whole[:half].ljust(len(whole), b"\0"), altered):
        file.write_bytes(damaged)
        assert summjax.triples([TEXT]) == expected


def test_processes_work_from_an_unguarded_script_beside_jax(tmp_path):
    texts = [f"The farmer sold {count} cows." for count in range(2, 12)]
    (script := tmp_path / "script.py").write_text(
        "import json, sys, jax, summjax\n"
        "from summjax.knowledge import extraction\n"
        "jax.numpy.zeros(1).block_until_ready()\n"
        "extraction._SENTENCES_PER_TASK = extraction._SENTENCES_PER_PROCESS = 3\n"
        f"print(json.dumps([summjax.triples({texts}, processes=2), 'spacy' in sys.modules]))\n"
    )
    environment = {**os.environ, "PYTHONPATH": os.pathsep.join(sys.path)}
    done = subprocess.run([sys.executable, script], capture_output=True, text=True, env=environment)
    assert "fork" not in done.stderr
    assert json.loads(done.stdout) == [[[["farmer", "sold", f"{n} cows"]] for n in range(2, 12)], False]


def test_a_text_may_be_longer_than_spacy_allows_and_windows_keep_the_order(monkeypatch):
    monkeypatch.setattr(extraction, "_WINDOW_TEXTS", 2)
    found = summjax.triples(["He ate figs.", "the farmer sold the old cows . " * 35_000, "", "She ate nuts."])
    assert found[1] == [("farmer", "sold", "old cows")] * 35_000
    assert [found[0], *found[2:]] == [[("He", "ate", "figs")], [], [("She", "ate", "nuts")]]


def test_sentences_cover_any_text_in_bounded_pieces():
    generator = random.Random(0)
    pieces = [
        "word",
        "Mr.",
        "U.S.",
        ".",
        "\n",
        "\r\n\r\n",
        '"',
        "\u00a0",
        "\u2028",
        "\x1c",
        "é",
        "中",
        "1.",
        "It",
    ]
    texts = [
        "".join(generator.choice(pieces) + generator.choice(["", " "]) for _ in range(30)) for _ in range(200)
    ]
    texts += ["no stop " * 300, "a," * 2000]
    for text in filter(is_english, texts):
        for tokenized in (False, True):
            found = [text[start:end].split() for start, end in sentence_ranges(text, tokenized)]
            assert "".join(map("".join, found)) == "".join(text.split())
            assert max(map(len, found)) <= MAX_SENTENCE_WORDS
    assert len(summjax.triples(texts)) == len(texts)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Der Hund ist nicht mit der Katze im Garten.", False),
        ("Le président a signé un accord dans la nuit.", False),
        ("El presidente firmó el acuerdo con los sindicatos.", False),
        ("Президент подписал закон.", False),
        ("rio de janeiro hosts carnival", True),
        ("van der sar signs for united", True),
        ("oscar de la hoya beats rival", True),
        ("The café in 北京 closed.", True),
    ],
)
def test_english_is_told_from_other_languages(text, expected):
    assert is_english(text) is expected


@pytest.mark.parametrize(("texts", "message"), [("one text", r"pass \[text\]"), (["a", None], r"texts\[1\]")])
def test_mistakes_are_refused(texts, message):
    with pytest.raises(InputError, match=message):
        summjax.triples(texts)
