import gzip
import importlib.util
import json
import pathlib
import subprocess
import sys

import numpy as np
import pyarrow
import pytest
from pyarrow import parquet

from summjax.base.errors import InputError
from summjax.data import buckets
from summjax.data.files import as_path, local_copy, read_lines, whole_file
from tests.buckets import OBJECTS_ONLY_BUCKET, PRIVATE_BUCKET


def test_a_local_path_becomes_absolute_and_imports_nothing_slow(tmp_path):
    script = (
        "import sys, summjax.cli; from summjax.data.files import as_path; print(as_path('runs/a'));"
        "print({'etils', 'fsspec', 'pyarrow', 'tensorflow_datasets', 'google.protobuf'} & {*sys.modules})"
    )
    printed = subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, text=True)
    assert printed.splitlines() == [str(tmp_path / "runs/a"), "set()"]


def test_a_url_stays_intact_even_after_pathlib_has_had_it(bucket):
    for given in (f"{bucket}/a/b", pathlib.Path(f"{bucket}/a/b"), as_path(bucket) / "a" / "b"):
        assert str(as_path(given)) == f"{bucket}/a/b"


@pytest.mark.parametrize("name", ["a.txt", "a.txt.gz", "a.txt.xz"])
def test_lines_survive_a_round_trip(bucket, name):
    lines = [f"naïve {number}" for number in range(50_000)]
    with whole_file(f"{bucket}/out/{name}") as file:
        file.writelines(line + "\n" for line in lines)
    assert list(read_lines(f"{bucket}/out/{name}")) == lines
    if name.endswith(".gz"):
        assert gzip.decompress(as_path(f"{bucket}/out/{name}").read_bytes()).startswith("naïve 0\n".encode())


def test_a_failed_write_leaves_the_old_object(bucket):
    as_path(f"{bucket}/a.txt").write_text("old")
    with pytest.raises(ZeroDivisionError), whole_file(f"{bucket}/a.txt") as file:
        file.write("new")
        file.write(str(1 / 0))
    assert [path.read_text() for path in as_path(bucket).iterdir()] == ["old"]


def test_a_listing_shows_what_another_host_has_written_since(bucket, bucket_service):
    folder = as_path(f"{bucket}/run")
    (folder / "a").write_text("a")
    assert len(list(folder.iterdir())) == 1
    stored = bucket_service.objects[bucket.removeprefix("gs://")]
    stored["run/b"] = {**stored["run/a"], "name": "run/b"}
    assert sorted(path.name for path in folder.iterdir()) == ["a", "b"]


@pytest.mark.parametrize(
    ("url", "message"),
    [
        ("gs://missing/a.txt", "gs://missing: no such bucket"),
        (f"gs://{PRIVATE_BUCKET}/a.txt", "no access .*gcloud auth application-default login"),
        ("{}/a.txt", "a.txt: No such file"),
        ("https://127.0.0.1/a.txt", "https:// is not supported"),
        ("gs://", "names no bucket"),
    ],
)
def test_errors_name_their_cause(bucket, url, message):
    with pytest.raises(InputError, match=message):
        list(read_lines(url.format(bucket)))


def test_rights_on_objects_are_enough_for_an_empty_bucket(bucket_service):
    from gcp_storage_emulator.handlers.buckets import create_bucket

    create_bucket(OBJECTS_ONLY_BUCKET, bucket_service)
    with whole_file(f"gs://{OBJECTS_ONLY_BUCKET}/a.txt") as file:
        file.write("first")
    assert list(read_lines(f"gs://{OBJECTS_ONLY_BUCKET}/a.txt")) == ["first"]


def test_a_missing_package_names_its_install_command(monkeypatch):
    monkeypatch.setattr(importlib.util, "find_spec", lambda name: None)
    with pytest.raises(InputError, match="pip install s3fs"):
        buckets._file_system.__wrapped__("s3")


def test_orbax_saves_restores_and_deletes_in_a_bucket(bucket):
    import orbax.checkpoint as ocp

    folder, weights = as_path(f"{bucket}/run/7"), {"w": np.arange(5000.0)}
    with ocp.StandardCheckpointer() as checkpointer:
        checkpointer.save(folder, weights)
        checkpointer.wait_until_finished()
        np.testing.assert_array_equal(checkpointer.restore(folder, weights)["w"], weights["w"])
    folder.rmtree()
    assert not folder.exists()


def test_a_large_object_goes_up_and_comes_down_in_pieces(bucket):
    content = np.random.default_rng(0).bytes(12 << 20)
    with whole_file(f"{bucket}/weights", binary=True) as file:
        file.write(content)
    with local_copy(f"{bucket}/weights") as copy:
        assert copy.read_bytes() == content


def test_parquet_and_the_commands_read_from_a_bucket(bucket, summjax_command):
    with whole_file(f"{bucket}/news/test.parquet", binary=True) as file:
        parquet.write_table(pyarrow.table({"text": ["Cats sleep."], "title": ["Cats sleep."]}), file)
    for command in (
        ("evaluate", "lead", "--data", f"{bucket}/news/"),
        ("score", f"{bucket}/news/test.parquet", f"{bucket}/news/test.parquet"),
    ):
        status, output, _ = summjax_command(*command, "--json")
        assert (status, json.loads(output)["rouge2"]["f1"]) == (0, 100)
