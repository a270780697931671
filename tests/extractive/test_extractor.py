"""Budgets, redundancy, odd documents and the commands, for every untrained method."""

import json
import random
import re
import subprocess
import sys
import tracemalloc
from pathlib import Path

import numpy as np
import pytest

import summjax
from summjax.base.search_config import SearchConfig
from summjax.extractive import METHODS, Extractor
from summjax.extractive.config import SelectionConfig
from summjax.extractive.document import Document

UNTRAINED = [name for name in METHODS if name != "oracle"]
RANKING = UNTRAINED[1:]
STORM = [
    "Tickets for the zoo cost more now.",
    "A storm flooded the  harbour town on Monday.",
    "Dr. Roy's café stayed open.",
    "The storm closed the harbour.",
    "Boats in the flooded town sank!",
    "Was the harbour ready for a storm?",
]
CHINESE = [
    "今天天气晴朗。",
    "央行宣布降低贷款利率。",
    "贷款利率下降后，股市上涨！",
    "专家称央行还会降低利率。",
]


class Fixed(Extractor):
    window = 2

    def __init__(self, *values):
        self.values, self.windows = np.array(values, float), []

    def scores(self, documents, config, budget):
        self.windows.append(len(documents))
        return [self.values[: len(document)] for document in documents]


def details(summarizer, text, **options):
    return next(summarizer.stream(text, inspect=True, **options))


@pytest.mark.parametrize("plain", [False, True])
@pytest.mark.parametrize("method", UNTRAINED)
def test_odd_documents(method, plain):
    summarizer = summjax.load(method)
    same, stops, transcript = (
        "The cat sat. " * 9,
        "It is. So it was. And he? We are.",
        "we met and talked " * 99,
    )
    texts = ["", " \n", "One sentence here.", same, stops, "no stops at all", "... ?! -", transcript]
    results = list(summarizer.stream(texts, plain=plain, inspect=True))
    json.dumps([result.as_dict() for result in results], allow_nan=False)
    empty, blank, single, identical, only_stops, unpunctuated, marks, run_on = (r.summary for r in results)
    assert (empty, blank, results[0].finish_reason) == ("", "", "empty_source")
    assert (single, unpunctuated) == (texts[2], texts[5])
    assert identical.splitlines() == ["The cat sat."] * (3 if method == "lead" else 1)
    assert only_stops == "It is.\nSo it was.\nAnd he?"
    assert marks == ""
    assert all(line in transcript for line in run_on.splitlines())
    assert method == "lead" or 0 < len(run_on.split()) <= 90


@pytest.mark.parametrize("method", UNTRAINED)
def test_any_budget_holds_and_sentences_come_as_written_in_order(method):
    rng, summarizer = random.Random(0), summjax.load(method)
    for _ in range(40):
        sentences, gap = rng.choice([(STORM, " "), (STORM, "\r\n"), (CHINESE, "")])
        count, words, size = rng.randint(1, 7), rng.randint(1, 45), rng.randint(3, 220)
        redundancy = rng.choice(["none", "duplicates", "trigrams", "mmr"])
        (result,) = summarizer.stream(
            gap.join(sentences), sentences=count, max_length=words, max_bytes=size, redundancy=redundancy
        )
        *whole, last = lines = result.summary.split("\n")
        assert len(lines) <= count
        assert len(result.summary.encode()) <= size
        assert 0 < result.length <= words
        assert result.length == sum(len(line.split() if gap else line) for line in lines)
        assert any(sentence.startswith(last) for sentence in sentences)
        kept = lines if last in sentences else whole
        assert kept == [sentence for sentence in sentences if sentence in kept]
        assert method == "lead" or last in sentences or not whole


@pytest.mark.parametrize("method", RANKING)
def test_the_topic_wins_over_a_stray_first_sentence(method):
    summarizer = summjax.load(method)
    own = {"dbscan": {"epsilon": 0.9}, "kmeans": {"position_bias": 0}, "meanshift": {"position_bias": 0}}
    options = {"sentences": 1} | own.get(method, {})
    assert "storm" in summarizer.summarize(" ".join(STORM), **options)
    assert "利率" in summarizer.summarize("".join(CHINESE), **options)


def test_words_and_bytes_are_filled_with_whole_sentences_to_the_last_one():
    text, method = "Aa bb cc. Dd ee fo gg. Hh. Ii jj. Kk.", Fixed(5, 4, 3, 2, 1)
    assert method.summarize(text, max_length=99).count("\n") == 4
    assert method.summarize(text, max_length=6) == "Aa bb cc.\nHh.\nIi jj."
    assert method.summarize(text, max_bytes=13) == "Aa bb cc.\nHh."
    assert method.summarize(text, max_bytes=12) == "Aa bb cc."
    cut = details(method, "Aa bb cc. Dd ee fo gg.", max_length=2)
    assert (cut.summary, cut.finish_reason) == ("Aa bb", "max_length")


@pytest.mark.parametrize(
    ("options", "picks"),
    [
        ({"redundancy": "none"}, [0, 1, 2]),
        ({}, [0, 2, 3]),
        ({"redundancy": "trigrams"}, [0, 3, 4]),
        ({"redundancy": "mmr", "mmr_lambda": 1}, [0, 2, 3]),
        ({"redundancy": "mmr", "mmr_lambda": 0}, [0, 4, 3]),
    ],
)
def test_redundancy(options, picks):
    text = "Red cats eat fish. RED cats eat fish. Red cats eat rice. Fish swim far away now. Dogs bark."
    assert details(Fixed(5, 4, 3, 2, 1), text, **options).picks == picks


@pytest.mark.parametrize("largest_dense", [0, 10_000], ids=["sparse", "dense"])
def test_mmr_equals_its_formula(monkeypatch, largest_dense):
    monkeypatch.setattr("summjax.extractive.vectors._LARGEST_DENSE", largest_dense)
    rng = random.Random(0)
    for _ in range(10):
        text = " . ".join(" ".join(f"w{rng.randrange(12)}" for _ in range(6)) for _ in range(12))
        values, weight, picks = [0, 1, *(rng.random() for _ in range(10))], rng.random(), []
        cosines = Document.read(text).vectors.cosines(np.arange(12))
        for _ in range(5):
            margins = weight * np.array(values) - (1 - weight) * cosines[:, picks].max(axis=1, initial=0)
            margins[picks] = -np.inf
            picks.append(margins.argmax())
        assert details(Fixed(*values), text, sentences=5, redundancy="mmr", mmr_lambda=weight).picks == picks


def test_a_model_gets_windows_and_may_bar_sentences_or_read_only_the_start(caplog):
    method = Fixed(1, -np.inf, 2)
    results = list(method.stream(["Aa. Bb. Cc. Dd.", "Ee.", "", "Fo. Gg."]))
    assert [result.summary for result in results] == ["Aa.\nCc.", "Ee.", "", "Fo."]
    assert [bool(result.source_truncated) for result in results] == [True, False, False, False]
    assert method.windows == [2, 1]
    assert "1 of 4 sources were cut" in caplog.text


@pytest.mark.parametrize(
    ("text", "paragraphs"),
    [
        ("Aa bb. Cc dd.\nEe fo.", [0, 0, 1]),
        ("\n\nAa\nbb.\nCc dd.\r\n \r\n\r\nEe fo. Gg.\n\n", [0, 0, 1, 1]),
        (summjax.Together(["aa . bb .", "", "cc ."]), [0, 0, 1]),
        ("你好。再见。\n明天见。", [0, 0, 1]),
    ],
)
def test_paragraphs(text, paragraphs):
    assert Document.read(text).paragraphs.tolist() == paragraphs


def test_lead_keeps_a_title_apart_and_counts_chinese_characters():
    lead = summjax.load("lead")
    text = "Storm hits coast\nA storm hit the northern coast on Monday and\nclosed the harbour. Boats sank."
    assert lead.summarize(text, sentences=2).splitlines() == [
        "Storm hits coast",
        "A storm hit the northern coast on Monday and closed the harbour.",
    ]
    assert lead.summarize("".join(CHINESE), max_length=9) == "今天天气晴朗。\n央行"


@pytest.mark.parametrize("method", RANKING)
@pytest.mark.parametrize(
    ("title", "body"), [("The harbour storm\nBy Ann Lee", STORM), ("央行降低利率", CHINESE)]
)
def test_titles_and_bylines_are_not_picked(method, title, body):
    summarizer, text = summjax.load(method), f"{title}\n\n{' '.join(body)}"
    assert summarizer.summarize(text, sentences=9).splitlines() == body
    assert summarizer.summarize(text, sentences=9, plain=True).splitlines() == [*title.splitlines(), *body]


@pytest.mark.parametrize(
    ("text", "headings"),
    [
        ('Title\n\nHe said "no."\n\n- An item\n\nIt rose.[1]\n\nThe end', [0]),
        ("Buy milk\n\nCall the bank", []),
        (summjax.Together(["One. No stop", "Title\n\nTwo. Three."]), [2]),
    ],
)
def test_headings(text, headings):
    assert np.flatnonzero(Document.read(text).headings).tolist() == headings


@pytest.mark.parametrize("plain", [False, True])
@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize(
    "debris",
    [
        "1.\n\n* * *\n\n(a)\n\nIV.\n\n[12]\n\n- 3 -",
        "Contents\nThe storm . . . . . . . 3\nThe harbour.........12",
        "Table of Contents\n1 The storm 3\n2 The harbour 7\n3 Boats 12",
    ],
)
def test_no_fragment_without_words_and_no_line_of_contents_is_picked(method, plain, debris):
    summarizer = summjax.load(method).with_references([[f"{debris} {STORM[1]}"]])
    picked = summarizer.summarize(f"{debris}\n\n{STORM[1]}\n\n2.\n\n{STORM[3]}", plain=plain).splitlines()
    assert STORM[1] in picked
    assert set(picked) <= set(STORM)


OTHER_VALUES = {
    **{"language": "de", "redundancy": "trigrams", "mmr_lambda": 0, "position_bias": 9, "continuous": False},
    **{"threshold": 0.5, "damping": 0.1, "bandwidth": 0.1, "epsilon": 0.2, "min_points": 99, "seed": 1},
    **{"max_length": 4, "max_bytes": 9},
}


@pytest.mark.parametrize("method", UNTRAINED)
def test_every_option_changes_the_result_or_is_refused(method):
    rng, summarizer = random.Random(0), summjax.load(method)
    sentences = (
        " ".join(rng.choices(["der", "die", *(f"w{n}x" for n in range(14))], k=5)) for _ in range(40)
    )
    text = "Am 3. Mai w1x w2x w3x. " + " ".join(f"W1x w2x w3x {words}." for words in ["a", "b"])
    text += "".join(f" {words.capitalize()}." for words in sentences)
    usual = details(summarizer, text)
    for key in {*SelectionConfig.model_fields, *SearchConfig.model_fields} - {"plain", "inspect"}:
        if summarizer.takes(key):
            assert details(summarizer, text, **{key: OTHER_VALUES[key]}) != usual, key
        else:
            default = SearchConfig.model_fields[key].default if key not in OTHER_VALUES else None
            with pytest.raises(summjax.InputError, match=f"{key} has no effect"):
                summarizer.summarize(text, **{key: OTHER_VALUES.get(key, 1) if default is None else default})


@pytest.mark.parametrize(
    "options", [{"mmr_lambda": 0.2, "redundancy": "none"}, {"threshold": 0.2, "continuous": True}]
)
def test_an_option_that_another_would_void_is_refused(options):
    with pytest.raises(summjax.InputError, match="has no effect with"):
        summjax.load("lexrank").summarize("A storm hit.", **options)


def test_evaluate_gives_an_option_to_the_methods_that_take_it(tmp_path):
    data = tmp_path / "pairs.jsonl"
    data.write_text(json.dumps({"source": " ".join(STORM), "summary": STORM[0]}))
    lead, lexrank = summjax.evaluate(["lead", "lexrank"], data, split="all", sentences=1, position_bias=10)
    assert lead["rouge1"]["f1"] == lexrank["rouge1"]["f1"] == 100
    with pytest.raises(summjax.InputError, match="min_length has no effect"):
        summjax.evaluate(["lead", "lexrank"], data, split="all", min_length=5)


def test_the_language_chooses_stop_words_and_stems():
    text = "Die Brücke ist alt. Die Stadt und die Brücken sind teuer."
    assert Document.read(text, language="de").terms == [["bruck", "alt"], ["stadt", "bruck", "teu"]]
    assert summjax.keywords(text, 1, language="de") == ["Brücke"]
    assert summjax.keywords("L'usine ferme. On pleure l'usine et l'emploi.", 1, language="fr") == ["usine"]


@pytest.mark.parametrize(
    "name",
    [
        "WHO",
        "US",
        "U.S.",
        "IT",
        "C++",
        "C#",
        ".NET",
        "R",
        "vitamin D",
        "Type 2",
        "T cells",
        "World War I",
        "COVID-19",
        "5G",
        "Apollo 11",
    ],
)
def test_keywords_keep_acronyms_and_names_with_symbols(name):
    text = f"A talk on {name} is what it was. Who needs {name} now? Tell us about {name}, and about rain."
    assert name in summjax.keywords(text, 2)
    assert not {"who", "us", "it"} & set(summjax.keywords(text))


def test_a_phrase_has_spaces_after_symbols():
    assert summjax.keywords("The C++ course is full. A C++ course is hard.", 1) == ["C++ course"]


def test_words_in_capitals_are_not_all_acronyms():
    assert set(summjax.keywords("IT IS FOR US TO BUY THE MILK. Do NOT wait.")) <= {"BUY", "MILK", "wait"}


def test_headings_take_no_position():
    texts = [" ".join(STORM), f"Zebras\n\nYaks\n\n{' '.join(STORM)}"]
    lexrank = summjax.load("lexrank")
    biased, even = (details(lexrank, summjax.Together(texts), position_bias=bias) for bias in (1, 0))
    pairs = zip(even.sentence_scores, biased.sentence_scores, strict=True)
    assert [round(a / b) for a, b in pairs if a is not None] == [1, 2, 3, 4, 5, 6] * 2


def test_several_documents_get_one_summary():
    texts = ["Aa bb. Cc dd. Ee.", "", "fo gg . hh ii .", "Aa bb. Jj."]
    assert summjax.load("lead").summarize_together(texts) == "Aa bb.\nCc dd.\nfo gg ."
    texts = [" ".join(STORM[:2]), " ".join(STORM[3:])]
    assert summjax.load("lexrank").summarize_together(texts, sentences=1) == STORM[1]


@pytest.mark.parametrize("method", [*RANKING, "lexrank --plain"])
def test_no_method_holds_a_float_for_each_pair_of_sentences(method):
    rng, words, count = random.Random(0), [f"w{number}" for number in range(12)], 5000
    text = " . ".join(" ".join(rng.sample(words, 6)) for _ in range(count))
    tracemalloc.start()
    try:
        summary = summjax.load(method.split()[0]).summarize(text, plain="plain" in method)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert len(summary.splitlines()) == 3
    assert peak < 4 * count**2


@pytest.mark.parametrize(
    ("method", "plain", "limit"),
    [("dbscan", False, 20_000), ("lexrank", True, 20_000), ("textrank", False, 100_000)],
)
def test_a_document_past_the_limit_is_refused(method, plain, limit):
    with pytest.raises(summjax.InputError, match=f"text 2 has {limit + 1:,} sentences.* at most {limit:,}"):
        summjax.load(method).summarize(["Fine.", "a . " * (limit + 1)], plain=plain)


def test_keywords():
    text = (
        "Solar panels are cheap. The city put solar panels on its schools. It's said that solar panels "
        "need batteries, and the batteries are made in Porto."
    )
    found = summjax.keywords(text, 3)
    assert (found[0], len(found)) == ("Solar panels", 3)
    assert "贷款利率" in " ".join(summjax.keywords("".join(CHINESE), 4))
    assert [summjax.keywords(text) for text in ("", "It is so.", "cats cats cats")] == [[], [], ["cats"]]
    assert summjax.keywords("At 3 p.m. we go, e.g. to Porto.") == ["Porto"]
    rare_meetings = "The cats are with the dogs. " * 30 + "We saw cats dogs. " * 2
    assert {"cats", "dogs"} <= set(summjax.keywords(rare_meetings, 3))


def test_the_commands(summjax_command, tmp_path):
    files = [tmp_path / "a.txt", tmp_path / "b.txt"]
    for file, sentences in zip(files, (STORM[:2], STORM[3:]), strict=True):
        file.write_text(" ".join(sentences))
    assert (
        summjax_command("summarize", "lexrank", *files, "--together", "--sentences", 1)[1] == f"{STORM[1]}\n"
    )
    assert summjax_command("summarize", "lead", *files, "--max-bytes", 7)[1] == "Tickets\nThe sto\n"
    assert len(summjax_command("keywords", *files)[1].splitlines()) == 2
    printed = summjax_command("keywords", *files, "--together", "--count", 2, "--json")[1]
    assert json.loads(printed) == {"keywords": summjax.keywords(" ".join(STORM[:2] + STORM[3:]), 2)}
    for arguments, message in [
        (["oracle"], "only evaluate can run it"),
        (["lexrank", "--set", "redundancy=some"], "redundancy: should be 'none'"),
        (["lexrank", "--set", "treshold=0.2"], "did you mean 'threshold'"),
        (["lexrank", "--set", "damping=1"], "damping: should be less than"),
    ]:
        assert message in summjax_command("summarize", *arguments, files[0])[0]


def test_the_oracle_reads_each_documents_own_references():
    records = [("Aa bb. Cc dd. Ee fo.", "aa bb ee fo"), ("", "gg"), ("Gg hh. Ii jj.", "ii jj")]
    oracle = summjax.load("oracle").with_references([[summary] for _, summary in records])
    assert oracle.summarize([source for source, _ in records]) == ["Aa bb.\nEe fo.", "", "Ii jj."]


def test_no_method_imports_a_slow_library():
    program = (
        f"import sys, summjax; [summjax.load(name).summarize({' '.join(STORM)!r}) for name in {UNTRAINED}];"
        "summjax.keywords('Cats purr.'); print({'jax', 'sklearn', 'scipy', 'rjieba'} & sys.modules.keys())"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "set()\n"


def test_the_manual_runs_and_names_every_method_and_option():
    page = (Path(__file__).parents[2] / "docs/extractive.md").read_text()
    exec(re.search(r"```python\n(.*?)```", page, re.DOTALL)[1], {})
    first_columns = "".join(re.findall(r"^\|[^|]*", page, re.MULTILINE))
    assert [
        name for name in [*METHODS, *SelectionConfig.model_fields] if f"`{name}`" not in first_columns
    ] == []


def test_triples_are_refused_by_a_model_that_reads_none():
    with pytest.raises(summjax.InputError, match="reads no triples"):
        summjax.load("lead").summarize("A storm hit.", triples="triples.jsonl")


@pytest.mark.parametrize("page", ["3", "p. 3", "A-1", "4–7", "IX", ". ."])
def test_no_line_of_a_table_of_contents_is_picked(page):
    text = f"Contents\nMethods . . . . {page}\nResults . . . . {page}\n\nIt rained. We left."
    assert summjax.load("lead").summarize(text) == "It rained.\nWe left."
