import json
import os
import re
import subprocess
import sys

import pytest

from summjax.data.generated import generated_pairs
from tests.helpers import write_pairs

PAIRS = [tuple(pair.values()) for pair in generated_pairs(3, seed=7)]
GOOD_LINE = '{"source": "a b", "summary": "a"}\n'


def in_a_new_process(*arguments, text="", **environment):
    environment = os.environ | {"JAX_NUM_CPU_DEVICES": "1"} | environment
    command = [sys.executable, *arguments]
    return subprocess.run(
        command, input=text, capture_output=True, encoding="utf-8", env=environment, check=True
    )


def test_the_demo_copies_unseen_names_offline(tmp_path):
    offline = (
        "import os, sys; network = ('socket.connect', 'socket.getaddrinfo'); "
        "sys.addaudithook(lambda event, _: event in network and os._exit(9)); "
        "from summjax.cli import main; main()"
    )
    output = in_a_new_process("-c", offline, "demo", "--keep", tmp_path).stdout
    assert (tmp_path / "corpus/test.jsonl").exists() and (tmp_path / "runs/a/run.json").exists()
    assert "generated corpus" in output
    assert int(re.search(r"(\d+) of 100 new sentences", output)[1]) >= 95


def test_help_and_lead_need_no_jax_and_no_utf8_locale():
    timed = ("-X", "importtime", "-m", "summjax")
    results = [
        in_a_new_process(*timed, "--help"),
        in_a_new_process(
            *timed,
            "summarize",
            "lead",
            "--sentences",
            "1",
            text="北京下雨。天晴了。",
            LC_ALL="C",
            PYTHONUTF8="0",
            PYTHONCOERCECLOCALE="0",
        ),
    ]
    assert results[1].stdout == "北京下雨。\n"
    assert not any(re.search(r"\| +jax$", result.stderr, re.MULTILINE) for result in results)


def test_train_prints_one_object_and_resumes(summjax_command, toy_corpus, tmp_path):
    command = (
        "train",
        "demo",
        toy_corpus,
        tmp_path / "run",
        "--json",
        "--set",
        "training.rouge_examples=0",
        "--steps",
    )
    first, second = (json.loads(summjax_command(*command, steps)[1]) for steps in (2, 5))
    assert [(result["steps"], result["examples"]) for result in (first, second)] == [(2, 32), (5, 80)]
    assert second["validation_loss"] < first["validation_loss"]
    assert second["examples_per_second"] > 0


def test_summarize_takes_documents_lines_and_records(summjax_command, toy_run, tmp_path):
    (tmp_path / "document.txt").write_text(PAIRS[0][0].replace(" ", "\n", 2))
    (tmp_path / "lines.txt").write_text(f"{PAIRS[0][0]}\n\n{PAIRS[1][0]}\n")
    records = write_pairs(tmp_path / "records.jsonl", PAIRS)
    expected = [summary for _, summary in PAIRS]
    assert summjax_command("summarize", toy_run, tmp_path / "document.txt", records)[1].splitlines() == [
        expected[0],
        *expected,
    ]
    assert summjax_command(
        "summarize", toy_run, tmp_path / "lines.txt", "--lines", "-o", tmp_path / "out.jsonl"
    )[:2] == (0, "")
    written = [json.loads(line)["summary"] for line in (tmp_path / "out.jsonl").read_text().splitlines()]
    assert written == [expected[0], "", expected[1]]
    assert summjax_command("summarize", toy_run, records, "--max-length", 2)[1].split() == [
        word for summary in expected for word in summary.split()[:2]
    ]


def test_an_output_does_not_replace_the_file_on_standard_input(tmp_path):
    (path := tmp_path / "article.txt").write_text("One. Two.")
    with path.open() as file:
        command = [sys.executable, "-m", "summjax", "summarize", "lead", "-o", path]
        result = subprocess.run(command, stdin=file, capture_output=True, text=True)
    assert "would be overwritten" in result.stderr
    assert path.read_text() == "One. Two."


def test_a_dash_as_the_output_is_standard_output(summjax_command, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "article.txt").write_text("It rained.")
    assert summjax_command("summarize", "lead", "article.txt", "-o", "-")[:2] == (0, "It rained.\n")


def test_evaluate_equals_summarize_then_score(summjax_command, toy_run, toy_corpus, tmp_path):
    output = summjax_command("evaluate", "lead", toy_run, "--data", toy_corpus, "--json")[1]
    lead, trained = map(json.loads, output.splitlines())
    assert (lead["model"], trained["model"], trained["count"]) == ("lead", str(toy_run), 21)
    assert trained["rouge1"]["f1"] > 90 > lead["rouge1"]["f1"]
    summjax_command("summarize", "lead", toy_corpus / "test.jsonl", "-o", tmp_path / "lead.txt")
    assert (
        json.loads(summjax_command("score", tmp_path / "lead.txt", toy_corpus / "test.jsonl", "--json")[1])[
            "rouge2"
        ]
        == lead["rouge2"]
    )
    assert "ROUGE-1" in summjax_command("evaluate", "lead", "--data", toy_corpus, "--limit", 2)[1]


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("demo --keep notes", "notes: name a new or empty folder"),
        ("summarize lead notes -o notes/notes.txt", "would be overwritten"),
        ("summarize lead good.jsonl -o out.xlsx", "results are written as .txt, .jsonl, .csv"),
        ("summarize lead good.jsonl --keep summary", "--keep needs --json"),
        ("summarize lead good.jsonl --json --keep url", "line 1: no field url (it has source, summary)"),
        ("summarize lead old.txt --source-column body", "old.txt: has no columns"),
        ("summarize lead old.txt --precision float32", "lead has no use for --precision"),
        ("keywords old.txt --encoding klingon", "unknown encoding 'klingon'"),
        ("train demo missing new", "missing: no such file or folder"),
        ("train demo empty.jsonl new", "empty.jsonl: no pair with both a source and a summary"),
        ("train demo broken.jsonl new", "broken.jsonl, line 40: expected one JSON object"),
        ("train demo parallel new", "parallel/train.article.txt has 3, parallel/train.title.txt has 2"),
        ("train demo notes new", "notes: no train split"),
        ("train demo good.jsonl new --set training.batchsize=2", "did you mean 'batch_size'?"),
        ("train demo good.jsonl new --steps 0", "steps must be from 1"),
        ("train demo good.jsonl notes", "notes: not a summjax run, and not empty"),
        ("train demo good.jsonl old.txt", "old.txt: is a file"),
        ("train headline_small good.jsonl new", "did you mean 'headlines_small'?"),
        ("summarize notes good.jsonl -o old.txt", "notes: not a summjax run"),
        ("summarize led good.jsonl -o old.txt", "did you mean 'lead'?"),
        ("summarize lead good.jsonl missing.txt -o old.txt", "missing.txt: no such file"),
        ("summarize lead broken.jsonl -o old.txt", "broken.jsonl, line 40"),
        ("summarize lead empty.jsonl -o old.txt", "empty.jsonl: the file is empty"),
        ("summarize lead old.txt -o old.txt", "would be overwritten"),
        ("summarize lead old.txt --triples good.jsonl -o good.jsonl", "would be overwritten"),
        ("summarize lead good.jsonl -o nowhere/out.txt", "does not exist"),
        ("evaluate lead --data parallel", "parallel: no test split"),
        ("evaluate lead --data empty.jsonl --split all", "empty.jsonl: has no records"),
        ("evaluate lead --data good.jsonl --set limit=3", "unknown key 'limit'"),
        ("bench notes", "notes: not a summjax run"),
    ],
)
def test_bad_input_gets_one_message_and_harms_nothing(
    summjax_command, tmp_path, monkeypatch, command, message
):
    files = {
        "empty.jsonl": "",
        "good.jsonl": GOOD_LINE,
        "broken.jsonl": GOOD_LINE * 39 + '{"source": \n' + GOOD_LINE,
        "parallel/train.article.txt": "a\nb\nc\n",
        "parallel/train.title.txt": "a\nb\n",
        "notes/notes.txt": "mine",
        "old.txt": "earlier output",
    }
    monkeypatch.chdir(tmp_path)
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)
    status, output, _ = summjax_command(*command.split())
    assert message in status
    assert (status.count("\n"), output) == (0, "")
    assert {
        str(path.relative_to(tmp_path)): path.read_text() for path in tmp_path.rglob("*") if path.is_file()
    } == files
    assert not (tmp_path / "new").exists()
