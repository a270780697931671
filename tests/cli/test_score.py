import gzip
import json
import subprocess
import sys

import pytest

from summjax.cli import main


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    """Runs `summjax score` among the given files. Returns what it prints, or its error message."""
    monkeypatch.chdir(tmp_path)

    def run(arguments, files):
        for name, content in files.items():
            text = content if isinstance(content, str) else "".join(json.dumps(row) + "\n" for row in content)
            (tmp_path / name).write_bytes(
                gzip.compress(text.encode()) if name.endswith(".gz") else text.encode()
            )
        monkeypatch.setattr(sys, "argv", ["summjax", "score", *arguments.split()])
        with pytest.raises(SystemExit) as stop:
            main()
        return stop.value.code or capsys.readouterr().out

    return run


def test_text_and_records_give_the_same_json(run):
    files = {
        "out.txt": "rain fell\n\n",
        "one.txt": "snow fell\nsun\n",
        "two.txt.gz": "rain fell hard today\nwind\n",
        "out.jsonl": [{"guess": "rain fell"}, {"guess": ""}],
        "both.jsonl": [{"summaries": ["snow fell", "rain fell hard today"]}, {"summaries": ["sun", "wind"]}],
    }
    result = json.loads(run("out.txt one.txt two.txt.gz --json", files))
    assert (result["count"], result["rouge1"]["precision"], result["rouge1"]["recall"]) == (2, 50, 25)
    assert result["rouge1"]["precision_interval"] == [0, 100]
    assert json.loads(run("out.jsonl both.jsonl --summary-column guess --json", {})) == result


def test_one_file_can_hold_summaries_references_and_sources(run):
    files = {"all.jsonl": [{"ours": "rain fell", "gold": "snow fell", "story": "rain came"}]}
    flags = "--summary-column ours --reference-column gold --sources all.jsonl --source-column story --json"
    result = json.loads(run(f"all.jsonl all.jsonl {flags}", files))
    assert (result["rouge1"]["f1"], result["copied"]["score"], result["copied"]["references"]) == (50, 50, 0)


@pytest.mark.parametrize(
    ("flags", "recall"),
    [
        ("", 66.667),
        ("--stemmer porter", 33.333),
        ("--stemmer none", 16.667),
        ("--max-words 1", 50),
        ("--max-bytes 6", 0),
        ("--best-reference", 75),
    ],
)
def test_flags_change_the_protocol(run, flags, recall):
    files = {"out": "children chased cats\n", "one": "child chase cats today\n", "two": "dog child\n"}
    result = json.loads(run(f"out one two --protocol duc2004 --json {flags}", files))
    assert result["rouge1"]["recall"] == recall


def test_table_perl_layout_and_perl_inputs(run, tmp_path):
    files = {"out": "rain fell\n", "gold": "snow fell\n"}
    assert "ROUGE-Lsum" in run("out gold", files)
    printed = run("out gold --protocol gigaword --perl-layout --perl-inputs perl", {})
    assert "X ROUGE-1 Average_F: 0.50000 (95%-conf.int. 0.50000 - 0.50000)\n" in printed
    listed = (tmp_path / "perl/files.txt").read_text().split()
    assert [(tmp_path / "perl" / name).read_text() for name in listed] == list(files.values())


def test_blank_lines_after_the_last_example_are_ignored(run):
    assert json.loads(run("out gold --json", {"out": "a\nb", "gold": "a\nb\n\n\n"}))["count"] == 2


@pytest.mark.parametrize(
    ("arguments", "files", "message"),
    [
        ("out gold", {"gold": "a\nb\nc\n"}, "same number of lines: out has 2, gold has 3"),
        ("out gold --sources text", {"text": "a\n"}, "out has 2, gold has 2, text has 1"),
        ("out gold", {"gold": " \nb\n"}, "gold, line 1: the reference is empty"),
        ("out gold", {"gold": "a\n\n"}, "gold, line 2: the reference is empty"),
        (
            "out g.jsonl",
            {"g.jsonl": '{"summary": "a"}\n\n{"summary": ""}\n'},
            "g.jsonl, line 3: the reference is empty",
        ),
        ("out gold", {"out": "", "gold": ""}, "gold: the file is empty"),
        ("out missing", {}, "missing: No such file"),
        ("out g.jsonl", {"g.jsonl": '{"summary": "a"}\n{"summ'}, "g.jsonl, line 2: expected one JSON object"),
        ("out g.jsonl", {"g.jsonl": [{"gold": "a"}]}, "name the right one with --reference-column"),
        (
            "o.jsonl gold",
            {"o.jsonl": [{"summaries": ["a", "b"]}] * 2},
            "line 1: 2 summaries where one is expected",
        ),
        ("out gold --protocol duc", {}, "unknown protocol 'duc'"),
        ("out gold --metrics blue", {}, "unknown metric 'blue'"),
        ("out gold --max-bytes 5 --max-words 5", {}, "can't be combined"),
        ("out gold --perl-layout", {}, "--perl-layout needs a --protocol"),
        ("- -", {}, "only one of the files can be standard input"),
    ],
)
def test_mistakes_get_one_message_and_harm_no_file(run, tmp_path, arguments, files, message):
    files = {"out": "a\nb\n", "gold": "a\nb\n"} | files
    error = run(arguments, files)
    assert error.startswith("error: ")
    assert message in error
    assert (tmp_path / "out").read_text() == files["out"]


def test_scoring_needs_neither_perl_nor_jax_nor_the_oracles(tmp_path):
    (tmp_path / "gold").write_text("the children ran\nrain fell\n")
    program = (
        "import sys; sys.modules.update(dict.fromkeys(['jax', 'nltk', 'rouge_score', 'rouge_metric']));"
        "from summjax.cli import main; main()"
    )
    arguments = [
        "score",
        "-",
        "gold",
        "--protocol",
        "cnndm",
        "--metrics",
        "rouge,bleu,meteor,cider",
        "--json",
    ]
    done = subprocess.run(
        [sys.executable, "-c", program, *arguments],
        input="the child ran\nrain fell\n",
        cwd=tmp_path,
        env={"PATH": ""},
        capture_output=True,
        text=True,
        check=True,
    )
    assert json.loads(done.stdout)["rouge1"]["f1"] == 100
    assert "not the cnndm test set" in done.stderr


def test_a_second_systems_file_is_named_as_a_reference(summjax_command, tmp_path):
    files = [tmp_path / name for name in ("a.txt", "b.txt", "references.txt")]
    for file in files:
        file.write_text("rain fell\n" * 1951)
    log = " ".join(summjax_command("score", *files, "--protocol", "gigaword")[2].split())
    assert "which has 1 reference each (found 2)" in log and "found 1,951" not in log
    assert f"only {files[0]} was scored" in log
