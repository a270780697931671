import gzip
import lzma

import pytest

from summjax import Columns, InputError
from summjax.data import files
from summjax.data.corpus import Corpus
from summjax.data.records import read_records, read_sources
from tests.helpers import write_pairs

CLEAN = b'{"source": "caf\xc3\xa9 one", "summary": "1"}\n{"source": "two", "summary": "2"}\n'


def pairs(records):
    return [(record.source, *record.summaries) for record in records]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.jsonl", b"\xef\xbb\xbf" + CLEAN.replace(b"\n", b"\r\n \r\n")),
        ("a.jsonl", CLEAN.replace(b"\n", b"\r").strip()),
        ("A.JSONL", CLEAN.replace(b"source", b"Article").replace(b"summary", b"HIGHLIGHTS")),
        ("a.jsonl", CLEAN.replace(b"}", b', "title": "other", "stars": NaN}')),
        ("a.jsonl.gz", gzip.compress(CLEAN, mtime=0)),
        ("a.jsonl.xz", lzma.compress(CLEAN)),
    ],
    ids=range(6),
)
def test_files_as_people_save_them(tmp_path, name, content):
    (tmp_path / name).write_bytes(content)
    assert pairs(read_records(tmp_path / name)) == [("café one", "1"), ("two", "2")]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        (b'{"source": "x", "summary": ', "line 3: expected one JSON object"),
        (
            b'{"source": "Reuters", "text": "x", "title": "y"}',
            "line 3: either of source and text could be meant",
        ),
        (b'{"source": "x", "summary": ["y", "z"]}', "line 3: summary is a list; join sentences"),
        (b'["x", "y"]', "line 3: expected one JSON object"),
        (b'{"source": "x", "summary": 3}', "line 3: summary must be text"),
        (
            b'{"body": "x", "summary": "y"}',
            "line 3: no field source or .*it has body, summary.*--source-column",
        ),
        (b'{"source": "caf\xe9", "summary": "y"}', "line 3: not UTF-8"),
        (b'{"source": "\\ud800", "summary": "y"}', "line 3: "),
    ],
)
def test_a_bad_line_is_named(tmp_path, line, message):
    (tmp_path / "a.jsonl").write_bytes(CLEAN + line)
    with pytest.raises(InputError, match=f"a.jsonl, {message}"):
        list(read_records(tmp_path / "a.jsonl"))


def test_a_cut_archive_and_an_endless_line_are_refused(tmp_path):
    (tmp_path / "cut.jsonl.xz").write_bytes(lzma.compress(CLEAN)[:-20])
    with pytest.raises(InputError, match=r"cut\.jsonl\.xz"):
        list(read_records(tmp_path / "cut.jsonl.xz"))
    (tmp_path / "long.txt").write_text("short\n" + "x" * (files.MAX_LINE_CHARACTERS + 1))
    with pytest.raises(InputError, match="line 2: over 20,000,000 characters"):
        list(read_sources(tmp_path / "long.txt"))


def test_records_are_recognized_under_any_name_and_a_stray_return_splits_no_line(tmp_path):
    (tmp_path / "piped").write_bytes(b"\n" + CLEAN)
    assert list(read_sources(tmp_path / "piped")) == ["café one", "two"]
    (tmp_path / "a.txt").write_bytes(b"{one}\rstill one\r\ntwo\n")
    assert list(read_sources(tmp_path / "a.txt")) == ["{one}\rstill one", "two"]


def test_named_columns_and_unicode_line_separators(tmp_path):
    (tmp_path / "a.jsonl").write_text(
        '{"text": "no", "body": "a\u2028b", "summaries": ["1", "2"]}', encoding="utf-8"
    )
    assert pairs(read_records(tmp_path / "a.jsonl", Columns(source="body"))) == [("a\u2028b", "1", "2")]


@pytest.mark.parametrize(
    ("split", "names"),
    [
        ("train", ["train.article.txt", "train.title.txt"]),
        ("validation", ["valid.article.filter.txt", "valid.title.filter.txt"]),
        ("validation", ["dev.src.txt", "dev.tgt.txt"]),
        ("test", ["input.txt", "task1_ref0.txt", "task1_ref1.txt"]),
    ],
)
def test_parallel_text(tmp_path, split, names):
    for number, name in enumerate(names):
        (tmp_path / f"{name}.gz").write_bytes(
            gzip.compress(f"a{number}\n\nb{number}\n".encode() + b"\n" * number)
        )
    found = pairs(Corpus.open(tmp_path).split(split))
    assert found == [
        tuple(f"{letter}{n}" * bool(letter) for n in range(len(names))) for letter in ("a", "", "b")
    ]


def test_two_candidates_for_a_split_are_refused_but_shards_are_joined(tmp_path):
    write_pairs(tmp_path / "train-0.jsonl", [("a", "1")])
    write_pairs(tmp_path / "train-1.jsonl", [("b", "2")])
    assert pairs(Corpus.open(tmp_path).split("train")) == [("a", "1"), ("b", "2")]
    write_pairs(tmp_path / "train.jsonl", [("c", "3")])
    with pytest.raises(InputError, match="more than one candidate"):
        Corpus.open(tmp_path).split("train")


def test_one_file_splits_by_source_without_leaks_or_losses(tmp_path):
    corpus = Corpus.open(
        write_pairs(tmp_path / "all.jsonl", [(f"text {n % 1000}", str(n)) for n in range(2000)])
    )
    splits = [pairs(corpus.split(name)) for name in ("train", "validation", "test")]
    assert sum(map(len, splits)) == 2000
    assert sum(len(dict(split)) for split in splits) == 1000
    assert all(60 < len(split) < 140 for split in splits[1:])


def test_writing_to_a_descriptor_keeps_what_its_file_has(tmp_path):
    (path := tmp_path / "log").write_text("old ")
    with path.open("a") as log, files.whole_file(f"/dev/fd/{log.fileno()}") as file:
        file.write("new")
    assert path.read_text() == "old new"


def test_an_output_appears_whole_or_not_at_all(tmp_path):
    (path := tmp_path / "out.txt").write_text("old")
    with pytest.raises(ZeroDivisionError), files.whole_file(path) as file:
        file.write("new" + str(1 / 0))
    assert [(entry.name, entry.read_text()) for entry in tmp_path.iterdir()] == [("out.txt", "old")]
