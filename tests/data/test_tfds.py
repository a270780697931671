"""On real TFDS data sets that are built here. Nothing is looked up or downloaded outside loopback."""

import http.server
import shutil
import threading
from pathlib import Path

import numpy as np
import pytest
import tensorflow_datasets as tfds
from tensorboardX.record_writer import RecordWriter

from summjax import Columns, InputError
from summjax.data import tfds as summjax_tfds
from summjax.data.config import DataConfig
from summjax.data.corpus import SPLITS, Corpus
from summjax.data.files import as_path
from summjax.data.formats.examples import read_array_record, read_tfrecord
from summjax.data.store import TokenStore

SIZES = {"train": 300, "val": 20, "test": 10}


def example(split, number):
    return {
        "body": f"naïve {split} text {number} .",
        "gist": f"text {number}",
        "label": number,
        "more": {"lines": ["a", f"{number}"]},
        "summaries": ["x", "y"],
    }


class ToyNews(tfds.core.GeneratorBasedBuilder):
    VERSION = tfds.core.Version("2.0.0")
    BUILDER_CONFIGS = tuple(
        tfds.core.BuilderConfig(name=name) for name in ("train_val_test", "train_test_extra", "train", "full")
    )

    def _info(self):
        texts = tfds.features.Sequence(tfds.features.Text())
        features = {
            "body": tfds.features.Text(),
            "gist": tfds.features.Text(),
            "label": np.int64,
        }
        features = tfds.features.FeaturesDict({**features, "more": {"lines": texts}, "summaries": texts})
        return tfds.core.DatasetInfo(builder=self, features=features, supervised_keys=("body", "gist"))

    def _split_generators(self, dl_manager):
        return {split: self._generate_examples(split) for split in self.builder_config.name.split("_")}

    def _generate_examples(self, split):
        return ((number, example(split, number)) for number in range(SIZES.get(split, 200)))


@pytest.fixture(autouse=True)
def data_dir(tmp_path, monkeypatch):
    monkeypatch.setattr(tfds.core.utils.gcs_utils, "_is_gcs_disabled", True)
    monkeypatch.setenv("TFDS_DATA_DIR", str(tmp_path / "tfds"))
    return tmp_path / "tfds"


def pairs(records):
    return [(record.source, *record.summaries) for record in records]


def build(data_dir, file_format="array_record"):
    builder = ToyNews(data_dir=data_dir, file_format=file_format)
    builder.download_and_prepare(download_config=tfds.download.DownloadConfig(num_shards=3))
    return builder


def test_first_use_prepares_and_the_records_are_those_that_tfds_reads(data_dir, capsys):
    corpus = Corpus.open("tfds:toy_news")
    assert capsys.readouterr().out == ""
    for ours, theirs in zip(SPLITS, SIZES, strict=True):
        source = ToyNews(data_dir=data_dir).as_data_source(split=theirs)
        expected = [(row["body"].decode(), (row["gist"].decode(),), n) for n, row in enumerate(source, 1)]
        assert list(corpus.split(ours)) == expected
        assert len(expected) == SIZES[theirs]
    assert len(TokenStore.prepare(corpus, DataConfig()).pairs("train")) == 300
    assert (corpus.path, str(corpus.split("test"))) == (
        "tfds:toy_news",
        "tfds:toy_news/train_val_test:2.0.0 (test)",
    )


def to_tfrecord(folder):
    """TFDS needs TensorFlow to write these; TensorBoard's logs have the same framing."""
    for shard in list(folder.glob("*.array_record-*")):
        writer = RecordWriter(str(shard).replace(".array_record-", ".tfrecord-"))
        for data in read_array_record(shard):
            writer.write(data)
        writer.close()
        shard.unlink()
    info = folder / "dataset_info.json"
    info.write_text(info.read_text().replace("array_record", "tfrecord"))


@pytest.mark.parametrize("file_format", ["array_record", "tfrecord", "parquet"])
def test_each_file_format_on_disk_and_in_a_bucket(data_dir, bucket, monkeypatch, file_format):
    folder = as_path(str(build(data_dir, file_format.replace("tfrecord", "array_record")).data_dir))
    if file_format == "tfrecord":
        to_tfrecord(folder)
    monkeypatch.setattr(ToyNews, "download_and_prepare", None)
    expected = sorted((row["body"], row["gist"]) for row in (example("train", n) for n in range(300)))
    for data in ("tfds:toy_news", "tfds:toy_news/train_val_test:2.*.*", folder):
        assert sorted(pairs(Corpus.open(data).split("train"))) == expected

    for path in filter(Path.is_file, data_dir.rglob("*")):
        as_path(f"{bucket}/{path.relative_to(data_dir)}").write_bytes(path.read_bytes())
    monkeypatch.setenv("TFDS_DATA_DIR", bucket)
    assert sorted(pairs(Corpus.open("tfds:toy_news").split("train"))) == expected

    shard = min(folder.glob("*-train.*"))
    whole, before = shard.read_bytes(), Corpus.open(folder).split("train").fingerprint()
    for damaged in (whole[: len(whole) // 2], b"", whole.replace(b"train", b"TRAIN", 1)):
        if damaged != whole and (
            file_format != "parquet" or len(damaged) < len(whole)
        ):  # It has no checksums.
            shard.write_bytes(damaged)
            assert Corpus.open(folder).split("train").fingerprint() != before
            with pytest.raises(InputError, match=shard.name):
                list(Corpus.open(folder).split("train"))


def test_a_length_that_looks_like_gzip_is_a_length(tmp_path):
    writer = RecordWriter(str(tmp_path / "shard"))
    writer.write(data := b"x" * 0x8B1F)
    writer.close()
    assert list(read_tfrecord(tmp_path / "shard")) == [data]


@pytest.mark.parametrize(("config", "pool"), [("train", 300), ("full", 200), ("train_test_extra", 300)])
def test_missing_splits_come_out_of_the_training_split(config, pool):
    corpus = Corpus.open(f"tfds:toy_news/{config}")
    splits = [corpus.split(name) for name in SPLITS]
    shared = [record.source for split in splits if split.shares_file for record in split]
    assert len(shared) == len(set(shared)) == pool
    assert all(map(list, splits))
    if "extra" in config:
        assert [len(list(corpus.split(name))) for name in ("test", "extra", "all")] == [10, 200, 510]


def test_named_columns_and_lists():
    def first(**names):
        return min(pairs(Corpus.open("tfds:toy_news", Columns(**names)).split("test")))

    assert first(summary="summaries") == ("naïve test text 0 .", "x", "y")
    assert first(source="gist", summary="more/lines") == ("text 0", "a\n0")
    with pytest.raises(InputError, match=r"record 1: label must be text.*--summary-column"):
        first(summary="label")
    with pytest.raises(InputError, match="it has body, gist, label, more/lines, summaries"):
        first(source="article")


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("gigawords", "unknown to TFDS; did you mean 'gigaword'"),
        ("", "tfds:"),
        ("toy_news/other", "other"),
        ("toy_news:1.0.0", "1.0.0"),
    ],
)
def test_a_wrong_name_is_explained(name, message):
    with pytest.raises(InputError, match=message):
        Corpus.open(f"tfds:{name}")


@pytest.mark.parametrize(
    ("name", "version"), [("gigaword", "1.2.0"), ("cnn_dailymail", "3.4.0"), ("xsum", "1.1.0")]
)
@pytest.mark.parametrize(
    ("error", "advice"),
    [
        (
            tfds.download.download_manager.NonMatchingChecksumError("got 2 KiB"),
            "wrong checksum.*quota.*downloads/manual",
        ),
        (tfds.download.DownloadError("HTTP code: 404"), "HTTP code: 404.*downloads/manual"),
        (Exception("Error while extracting: No module named 'tensorflow'"), "pip install 'tensorflow>="),
    ],
    ids=["checksum", "dead link", "no tensorflow"],
)
def test_a_failed_download_says_what_to_do(monkeypatch, name, version, error, advice):
    def fail(builder, **_):
        assert (builder.name, str(builder.version)) == (name, version)
        raise error

    monkeypatch.setattr(tfds.core.DatasetBuilder, "download_and_prepare", fail)
    with pytest.raises(InputError, match=f"tfds:{name}: .*{advice}.*TFDS_DATA_DIR"):
        Corpus.open(f"tfds:{name}")


@pytest.mark.parametrize(
    ("status", "cause", "requests"), [(200, "wrong checksum", 1), (503, "could not be downloaded", 5)]
)
def test_a_quota_page_or_an_outage_in_place_of_the_archive(data_dir, monkeypatch, status, cause, requests):
    from tensorflow_datasets.summarization import gigaword

    asked = []

    class Host(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append(self.path)
            self.send_error(status, explain="Too many users have downloaded this file")

    with http.server.HTTPServer(("127.0.0.1", 0), Host) as server:
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}/archive"
        expected = gigaword.Gigaword.url_infos[gigaword._URL]
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setattr("urllib3.util.retry.Retry.sleep", lambda *_: None)
        monkeypatch.setattr(gigaword, "_URL", url)
        monkeypatch.setattr(gigaword.Gigaword, "url_infos", {url: expected})
        with pytest.raises(InputError) as error:
            Corpus.open("tfds:gigaword")
        server.shutdown()
    assert error.match(f"{cause}.*{url} .* as {data_dir}/downloads/manual/{expected.filename}")
    assert len(asked) == requests


def test_the_pinned_version_is_preferred_and_another_is_announced(data_dir, monkeypatch, caplog):
    folder = Path(build(data_dir).data_dir)
    monkeypatch.setitem(summjax_tfds._PINNED, "toy_news", "1.0.0")
    assert "2.0.0" in str(Corpus.open("tfds:toy_news").split("test"))
    assert "toy_news:1.0.0 is not prepared; using version 2.0.0" in caplog.text
    info = shutil.copytree(folder, folder.with_name("1.0.0")) / "dataset_info.json"
    info.write_text(info.read_text().replace("2.0.0", "1.0.0"))
    assert "1.0.0" in str(Corpus.open("tfds:toy_news").split("test"))
