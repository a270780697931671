"""The files that the published corpora come in."""

import gzip
import hashlib
import json
import pickle
import struct

import pytest

from summjax import Columns, InputError
from summjax.data.config import DataConfig
from summjax.data.corpus import SPLITS, Corpus
from summjax.data.files import as_path
from summjax.data.records import read_records, read_sources
from summjax.data.store import TokenStore

STORY = "A caption\n\nIt rained on {0}.\n\n@highlight\n\nRain\n\n@highlight\n\nIs {0} wet?\n"
XSUM = "[SN]TITLE[SN]\nt\n\n[SN]FIRST-SENTENCE[SN]\nRain.\n\n[SN]RESTBODY[SN]\nEmail\n{0}\nWet.\n"


def pairs(records):
    return [(record.source, *record.summaries) for record in records]


def write(folder, contents):
    for name, content in contents.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return folder


def story_name(url):
    return hashlib.sha1(url.encode()).hexdigest() + ".story"


def binary(*examples):
    """See et al.'s format, spelt out from the protocol buffer encoding. Every part is under 128 bytes."""

    def field(number, content):
        return bytes([number << 3 | 2, len(content)]) + content

    def example(article, abstract):
        texts = {b"article": article, b"abstract": abstract}
        return field(
            1, b"".join(field(1, field(1, k) + field(2, field(1, field(1, v)))) for k, v in texts.items())
        )

    return b"".join(struct.pack("<q", len(data)) + data for data in (example(*pair) for pair in examples))


def lcsts(*scores):
    return "".join(
        f"<doc id={n}>\n{f'    <human_label>{score}</human_label>' if score else ''}\n"
        f"    <summary>\n        题{n} & <b>\n    </summary>\n"
        f"    <short_text>\n        文{n}\n    </short_text>\n</doc>\n"
        for n, score in enumerate(scores)
    )


LAYOUTS = {
    "stories": (
        {
            **{
                f"{site}/stories/{story_name(url)}": STORY.format(url)
                for site, url in [("cnn", "a"), ("dailymail", "b"), ("cnn", "c")]
            },
            "url_lists/all_train.txt": "c\n",
            "url_lists/all_test.txt": "b\r\n\r\nlost\r\na\r\n",
            "url_lists/cnn_wayback_test_urls.txt": "a\n",
        },
        [
            (f"A caption. It rained on {url}.", (f"Rain.\nIs {url} wet?",), line)
            for url, line in [("b", 1), ("a", 4)]
        ],
    ),
    "tokenized stories in folders": (
        {"test/a.story": "\ufeffA caption\r\nIt rained .\r\n@highlight\r\nRain\r\n", "train/b.story": STORY},
        [("A caption . It rained .", ("Rain .",), 1)],
    ),
    "xsum": (
        {
            **{f"bbc-summary-data/{number}.summary": XSUM.format(number) for number in (1, 2, 3)},
            "XSum-TRAINING-DEV-TEST-SPLIT-90-5-5.json": json.dumps({"train": ["2"], "test": ["3", "1"]}),
        },
        [("3\nWet.", ("Rain.",), 1), ("1\nWet.", ("Rain.",), 2)],
    ),
    "xsum by lines": ({"test.document": "a\n", "test.summary": "b\n"}, [("a", ("b",), 1)]),
    "bin and its chunks": (
        {
            "test.bin": binary(
                (b"caf\xc3\xa9", b"<s> a . </s> <s> b . </s>"), (b"", b"<d> <p> <s> c </s> </p> </d>")
            ),
            "chunked/test_000.bin": binary((b"not", b"again")),
            "vocab": "a 3\n",
        },
        [("café", ("a .\nb .",), 1), ("", ("c",), 2)],
    ),
    "chunks": (
        {f"chunked/test_00{n}.bin.gz": gzip.compress(binary((b"%d" % n, b"<s> a </s>"))) for n in (1, 0)},
        [("0", ("a",), 1), ("1", ("a",), 1)],
    ),
    "duc": (
        {"input.txt": "a\n", **{f"task1_ref{n}.txt": f"{n}\n" for n in range(4)}},
        [("a", ("0", "1", "2", "3"), 1)],
    ),
    "lcsts": (
        {"DATA/PART_III.txt": lcsts(2, 3, 1, 5), "DATA/PART_I.txt": lcsts(None)},
        [("文1", ("题1 & <b>",), 10), ("文3", ("题3 & <b>",), 28)],
    ),
    "table": (
        {"test.csv.gz": gzip.compress(b"text,title\na,b\n", mtime=0), "stray.summary": "c"},
        [("a", ("b",), 2)],
    ),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_layout_reads_alike_on_disk_and_in_a_bucket(tmp_path, bucket, layout):
    contents, expected = LAYOUTS[layout]
    for folder in (tmp_path, as_path(f"{bucket}/corpus")):
        corpus = Corpus.open(str(write(folder, contents)))
        assert list(corpus.split("test")) == expected
        assert corpus.find("validation") is None
        assert corpus.path == str(folder)
        assert list(pickle.loads(pickle.dumps(corpus.split("test")))) == expected


@pytest.mark.parametrize("layout", ["stories", "duc", "table"])
def test_a_fingerprint_follows_the_content_and_not_the_place(tmp_path, bucket, layout):
    contents, _ = LAYOUTS[layout]
    name = next(iter(contents))
    changed = {**contents, name: contents[name][::-1]}
    for root in (tmp_path, as_path(bucket)):
        prints = [
            Corpus.open(write(root / str(n), files)).split("test").fingerprint()
            for n, files in enumerate([contents, contents, changed])
        ]
        assert prints[0] == prints[1] != prints[2]


def test_splits_and_columns_of_one_file_have_fingerprints_of_their_own(tmp_path):
    path = write(tmp_path, {"a.csv": "text,title,gist\n"}) / "a.csv"
    corpora = Corpus.open(path), Corpus.open(path, Columns(summary="gist"))
    assert len({corpus.split(name).fingerprint() for corpus in corpora for name in (*SPLITS, "all")}) == 8


def test_listed_articles_that_are_missing_are_counted(tmp_path, caplog):
    Corpus.open(write(tmp_path, LAYOUTS["stories"][0])).split("test")
    assert "all_test.txt: 1 of its 3 test articles are missing" in caplog.text


def test_articles_without_lists_are_split_by_hash(tmp_path):
    corpus = Corpus.open(write(tmp_path, {f"{n}.story": STORY.format(n) for n in range(100)}))
    splits = [list(corpus.split(name)) for name in SPLITS]
    assert all(splits)
    assert sorted(record for split in splits for record in split) == sorted(corpus.split("all"))


def test_stories_without_an_article_or_a_highlight_are_skipped_and_counted(tmp_path):
    stories = [STORY, "\n\n@highlight\n\nRain\n", "It rained.\n", "", STORY]
    corpus = Corpus.open(write(tmp_path, {f"train/{n}.story": story for n, story in enumerate(stories)}))
    store = TokenStore.prepare(corpus, DataConfig())
    assert (store.skipped["train"], list(store.pairs("train").lines)) == (3, [1, 5])


def test_lcsts_part_one_has_no_scores_and_all_joins_the_splits(tmp_path):
    corpus = Corpus.open(write(tmp_path, LAYOUTS["lcsts"][0]))
    assert [record.source for record in corpus.split("all")] == ["文0", "文1", "文3"]
    with pytest.raises(InputError, match="no validation split; it has train, test"):
        corpus.split("validation")


@pytest.mark.parametrize(
    ("contents", "message"),
    [
        ({"test.bin": binary((b"a", b"b"), (b"c", b"d"))[:-1]}, "test.bin, record 2: the file is cut short"),
        ({"test.bin": "Some other kind of file"}, "test.bin, record 1: .*holds no tf.Examples"),
        ({"test.bin": struct.pack("<q", 2) + b"\xff\xff"}, "test.bin, record 1: damaged"),
        ({"test.bin": binary((b"caf\xe9", b"b"))}, "test.bin, record 1: not UTF-8"),
        ({"PART_III.txt": lcsts(5, 5)[:-8]}, "PART_III.txt, line 10: this <doc> has no </doc>"),
        ({"PART_III.txt": lcsts(5, 5).replace("</doc>", "", 1)}, "line 1: this <doc> has no </doc>"),
        ({"PART_III.txt": lcsts(5, 9)}, "line 10: <human_label> must be from 1 to 5"),
        ({"PART_III.txt": lcsts(5).replace("<summary>", "")}, "line 1: a <doc> needs a <summary>"),
        ({"PART_III.txt": "plain text"}, "line 1: expected <doc id"),
        ({"test/1.summary": "plain text"}, r"1.summary: has no \[SN\]FIRST-SENTENCE"),
        ({"1.summary": XSUM, "xsum-split.json": "[1"}, "xsum-split.json: expected lists of ids"),
        ({"cnn/stories/a.story": STORY, "cnn_stories_tokenized/a.story": STORY}, "holds some articles twice"),
    ],
)
def test_a_damaged_corpus_is_named(tmp_path, contents, message):
    with pytest.raises(InputError, match=message):
        list(Corpus.open(write(tmp_path, contents)).split("test"))


def test_a_story_is_summarized_without_its_highlights(tmp_path):
    story = write(tmp_path, {"a.story": STORY.format("us")}) / "a.story"
    assert list(read_sources(story, lines=False)) == ["A caption. It rained on us."]


def test_real_stories_equal_those_of_tfds(real_data, monkeypatch):
    from tensorflow_datasets.summarization import cnn_dailymail

    lines = lambda path: [line.strip() for line in path.read_text().split("\n")]  # noqa: E731
    monkeypatch.setattr(cnn_dailymail, "_read_text_file", lines)  # Its own needs TensorFlow.
    folder = real_data / "raw/cnndm_story"
    expected = [cnn_dailymail._get_art_abs(path) for path in sorted(folder.iterdir())]
    assert pairs(Corpus.open(folder).split("all")) == expected
    assert len(expected) == 20


@pytest.mark.parametrize(
    ("sample", "split", "converted", "count"),
    [("xsum", "all", "xsum", 12), ("lcsts", "test", "lcsts", 18), ("parallel", "test", "duc2004", 25)],
)
def test_real_samples_equal_their_converted_copies(real_data, sample, split, converted, count):
    found = pairs(Corpus.open(real_data / "raw" / sample).split(split))
    assert len(found) == count
    assert set(found) <= set(pairs(read_records(real_data / converted / "test.jsonl.xz")))


def test_real_bin_files_have_a_sentence_a_line(real_data):
    found = pairs(Corpus.open(real_data / "raw/cnndm_bin").split("validation"))
    raw = (real_data / "raw/cnndm_bin/val_000.bin").read_bytes()
    assert len(found) == 20
    for source, summary in found:
        assert source.encode() in raw
        assert " ".join(f"<s> {line} </s>" for line in summary.split("\n")).encode() in raw
