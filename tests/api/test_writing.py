"""Results find their rows, answer an open pipe, and continue where a job stopped."""

import csv
import gzip
import itertools
import json
import os
import subprocess
import threading
from pathlib import Path

import pytest
from pyarrow import parquet

from summjax import InputError, read_documents
from summjax.api.writing import write_summaries
from summjax.base.counted_warnings import warn_count
from summjax.base.errors import explain
from summjax.base.summarizer import Summarizer, Summary
from summjax.data import bursts
from summjax.data.journal import Journal
from tests.processes import finish, start, wait_until

TEXTS = ["one", "", "three\nlines", "四", "five"]
LINES = "ONE\n\nTHREE LINES\n四\nFIVE\n"


class Shouting(Summarizer):
    def __init__(self, stop_at=None):
        self.stop_at, self.seen = stop_at, []

    def _stream(self, texts, sentences, tokenized, options):
        for text in texts:
            if text == self.stop_at:
                raise KeyboardInterrupt
            self.seen.append(text)
            yield Summary(text.upper())


@pytest.fixture
def interrupted(tmp_path):
    with pytest.raises(KeyboardInterrupt):
        write_summaries(Shouting("五"), [*TEXTS[:4], "五"], tmp_path / "out.txt.gz", False)
    assert not (tmp_path / "out.txt.gz").exists()
    return tmp_path / "out.txt.gz"


def test_only_what_is_missing_or_cut_short_is_done_again(interrupted):
    (journal,) = interrupted.parent.iterdir()
    journal.write_bytes(journal.read_bytes()[:-2])
    write_summaries(model := Shouting(), TEXTS, interrupted, False)
    assert model.seen == TEXTS[3:]
    assert gzip.decompress(interrupted.read_bytes()).decode() == LINES
    assert list(interrupted.parent.iterdir()) == [interrupted]


@pytest.mark.parametrize(
    ("identity", "options", "texts", "reused"),
    [
        ("another model", {}, TEXTS, 0),
        ("", {"beam_size": 2}, TEXTS, 0),
        ("", {}, ["one", "two", *TEXTS[2:]], 1),
        ("", {}, TEXTS[:2], 2),
    ],
)
def test_no_line_is_reused_for_another_model_option_or_text(interrupted, identity, options, texts, reused):
    write_summaries(model := Shouting().identified_by(lambda: identity), texts, interrupted, False, **options)
    assert model.seen == texts[reused:]
    assert gzip.decompress(interrupted.read_bytes()).count(b"\n") == len(texts)


def test_a_second_writer_of_the_same_file_is_refused(tmp_path):
    with Journal(tmp_path / "out.txt", "job"), pytest.raises(InputError, match="another process is writing"):
        write_summaries(Shouting(), TEXTS, tmp_path / "out.txt", False)
    assert list(tmp_path.iterdir()) == []


def test_the_command_continues_after_sigkill(tmp_path):
    lines = [f"Story {number} begins here." for number in range(5000)]
    command = ["-m", "summjax", "summarize", "lead", "--lines", "-o", tmp_path / "out.txt"]
    journal, process = tmp_path / ".out.txt.partial", start(*command, stdin=subprocess.PIPE)
    process.stdin.write("".join(f"{line}\n" for line in lines))
    process.stdin.flush()
    wait_until(lambda: journal.exists() and journal.stat().st_size > 100, [process])
    process.kill()
    process.wait()
    (tmp_path / "in.txt").write_text("\n".join(lines))
    ((status, _, log),) = finish([start(*command, tmp_path / "in.txt")])
    assert (status, (tmp_path / "out.txt").read_text().splitlines()) == (0, lines)
    assert "Continuing" in log
    assert sorted(path.name for path in tmp_path.iterdir()) == ["in.txt", "out.txt"]


def test_a_damaged_line_is_done_again(interrupted):
    (journal,) = interrupted.parent.iterdir()
    journal.write_bytes(journal.read_bytes().replace(b"THREE", b"TH\0\0\0"))
    write_summaries(model := Shouting(), TEXTS, interrupted, False)
    assert model.seen == TEXTS[2:]


@pytest.mark.parametrize("texts", [[], [""], ["", " "]])
def test_empty_input_replaces_no_file(tmp_path, texts):
    write_summaries(Shouting(), ["one"], path := tmp_path / "keep.txt", False)
    with pytest.raises(InputError, match=r"the input is empty, so .*keep\.txt is left as it is"):
        write_summaries(Shouting(), texts, path, False)
    assert [each.read_text() for each in tmp_path.iterdir()] == ["ONE\n"]


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
def test_a_full_disk_is_reported_with_the_path():
    with pytest.raises(OSError) as error:
        write_summaries(Shouting(), TEXTS, "/dev/full", False)
    assert explain(error.value) == "/dev/full: No space left on device"


RECORDS = [
    {"ID": "007", "text": "=1+1 is a formula.\nSo is @this.", "summary": "mine", "change": "-3.5"},
    {"ID": 8, "text": "北京下雨。", "change": float("nan")},
    {"text": ""},
]


@pytest.fixture
def records(tmp_path):
    (tmp_path / "in.jsonl").write_text("\n".join(map(json.dumps, RECORDS)))
    return tmp_path / "in.jsonl"


def test_json_carries_ids_kept_columns_and_the_names_of_files(summjax_command, records, tmp_path):
    def results(*arguments):
        return list(map(json.loads, summjax_command(*arguments, "--json")[1].splitlines()))

    first, second, third = results("summarize", "lead", records, "--keep", "summary", "--keep", "change")
    carried = {"file": str(records), "id": "007", "input_summary": "mine", "change": "-3.5"}
    assert list(first.items())[:4] == list(carried.items())
    assert (second["id"], second["change"], second["summary"], "id" in third) == (
        8,
        None,
        "北京下雨。",
        False,
    )
    (note := tmp_path / "note.md").write_text("*Rain* fell.")
    assert [(each["file"], each.get("id")) for each in results("keywords", note, records)] == [
        (str(note), None),
        *((str(records), id_) for id_ in ("007", 8, None)),
    ]


@pytest.mark.parametrize("name", ["out.csv", "OUT.TSV", "out.parquet"])
def test_in_a_table_text_stays_text(summjax_command, records, tmp_path, name):
    assert summjax_command("summarize", "lead", records, "--keep", "change", "-o", tmp_path / name)[0] == 0
    if name.endswith("parquet"):
        rows, guard, nothing = parquet.read_table(tmp_path / name).to_pylist(), "", None
    else:
        with (tmp_path / name).open(encoding="utf-8-sig", newline="") as file:
            rows, guard, nothing = list(csv.DictReader(file, delimiter=",\t"["TSV" in name])), "'", ""
    assert [(row["id"], row["change"], row["summary"]) for row in rows] == [
        ("007", "-3.5", guard + RECORDS[0]["text"]),
        ("8", nothing, "北京下雨。"),
        (nothing, nothing, ""),
    ]


def test_a_table_is_continued_too(records, tmp_path):
    with pytest.raises(KeyboardInterrupt):
        write_summaries(Shouting(""), read_documents(records), tmp_path / "out.parquet", True)
    records.write_text(records.read_text().replace('"ID": 8', '"ID": 9'))
    write_summaries(model := Shouting(), read_documents(records), tmp_path / "out.parquet", True)
    assert model.seen == ["北京下雨。", ""]
    assert parquet.read_table(tmp_path / "out.parquet")["id"].to_pylist() == ["007", "9", None]


class ReadingAhead(Summarizer):
    def __init__(self):
        self.windows = []

    def _stream(self, texts, sentences, tokenized, options):
        count = 0
        while window := list(itertools.islice(texts, 1000)):
            self.windows.append(len(window))
            count += len(window)
            yield from (Summary(text.upper()) for text in window)
        warn_count(count, count, "texts were shouted")


def test_an_open_pipe_gets_its_answers_and_one_warning(tmp_path, caplog):
    os.mkfifo(questions := tmp_path / "questions")
    os.mkfifo(answers := tmp_path / "answers")
    heard = []

    def converse():
        with answers.open() as output, questions.open("w") as asking:
            for question in ("one\n", "\n", "three\nfo", "ur\n"):
                print(question, end="", file=asking, flush=True)
                heard.append(output.readline())

    threading.Thread(target=converse, daemon=True).start()
    write_summaries(ReadingAhead(), read_documents(questions, lines=True), answers, False)
    assert heard == ["ONE\n", "\n", "THREE\n", "FOUR\n"]
    assert caplog.text.count("were shouted") == caplog.text.count("4 of 4 texts were shouted") == 1


def test_quick_input_fills_whole_windows_and_its_errors_arrive(monkeypatch):
    monkeypatch.setattr(bursts, "_PAUSE_SECONDS", 60)
    monkeypatch.setattr(bursts, "_WAITING_SECONDS", 60)
    model = ReadingAhead()
    assert len(list(bursts.in_bursts(["a"] * 5500, model.summarize, int))) == 5500
    assert model.windows == [1000] * 5 + [500]
    with pytest.raises(ZeroDivisionError):
        list(bursts.in_bursts((str(1 / n) for n in (1, 0)), model.summarize, int))


def test_the_language_reaches_summaries_and_keywords(summjax_command, tmp_path):
    (path := tmp_path / "a.txt").write_text("Das Bad schließt am 3. Mai und die Stadt spart. Es ist alt.")
    first = summjax_command("summarize", "lead", path, "--sentences", 1, "--language", "de")[1]
    assert first == "Das Bad schließt am 3. Mai und die Stadt spart.\n"
    found = summjax_command("keywords", path, "--language", "de")[1].replace(",", "").split()
    assert "Stadt" in found and not {"die", "und"} & {*found}
