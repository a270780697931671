import json
import shutil
import signal
import subprocess
import sys

import pytest

import summjax
from summjax import InputError
from summjax.data.generated import generated_pairs

SOURCES = [pair["source"] for pair in generated_pairs(3, 7)]


@pytest.fixture(scope="module")
def exported(toy_run, tmp_path_factory):
    folder = tmp_path_factory.mktemp("exports") / "toy"
    summjax.export(toy_run, folder)
    return folder


def test_an_export_is_five_files_that_summarize_as_the_run_does(toy_run, toy_corpus, exported, tmp_path):
    moved = shutil.copytree(exported, tmp_path / "moved")
    names = ["config.yaml", "run.json", "source_hashes.bin", "vocabulary.txt", "weights.safetensors"]
    assert sorted(path.name for path in moved.iterdir()) == names
    assert json.loads((moved / "run.json").read_text())["format"] == 1
    assert not any(str(toy_corpus).encode() in path.read_bytes() for path in moved.iterdir())
    from_run, from_export = (list(summjax.load(each, devices=1).stream(SOURCES)) for each in (toy_run, moved))
    assert from_export == from_run


def test_the_command_changes_decoding_defaults_and_nothing_else(summjax_command, toy_run, tmp_path):
    assert summjax_command("export", toy_run, tmp_path / "a", "--set", "decoding.beam_size=2")[0] == 0
    assert summjax.load(tmp_path / "a", devices=1).defaults.beam_size == 2
    assert (
        "can change only"
        in summjax_command("export", toy_run, tmp_path / "b", "--set", "model.dropout=0.5")[0]
    )
    assert not (tmp_path / "b").exists()


def test_nothing_is_overwritten_by_an_export_or_in_one(toy_run, toy_corpus, exported, tmp_path):
    before = {path: path.read_bytes() for path in exported.iterdir()}
    summjax.export(toy_run, exported)
    (tmp_path / "config.yaml").write_text("mine")
    for folder, overrides in ((exported, {"decoding.beam_size": 2}), (toy_run, {}), (tmp_path, {})):
        with pytest.raises(InputError, match="is not empty"):
            summjax.export(toy_run, folder, overrides=overrides)
    with pytest.raises(InputError, match="holds a finished model"):
        summjax.train("demo", toy_corpus, exported, devices=1)
    assert {path: path.read_bytes() for path in exported.iterdir()} == before


@pytest.mark.parametrize(
    ("name", "change", "message"),
    [
        ("weights.safetensors", lambda content: content[:-1] + b"x", "damaged, or not the weights"),
        ("weights.safetensors", None, "is missing"),
        ("config.yaml", lambda text: text.replace(b"decoder_size: 64", b"decoder_size: 8"), "disagree about"),
    ],
)
def test_a_changed_export_is_refused(exported, tmp_path, name, change, message):
    path = shutil.copytree(exported, tmp_path / "copy") / name
    path.write_bytes(change(path.read_bytes())) if change else path.unlink()
    with pytest.raises(InputError, match=message):
        summjax.load(path.parent)


@pytest.mark.skipif(sys.platform != "linux", reason="needs files without a name")
def test_a_kill_while_the_weights_are_written_leaves_nothing_hidden(tmp_path):
    program = (
        "import os, sys; from summjax.data.files import whole_file\n"
        "with whole_file(sys.argv[1], binary=True) as file:\n"
        "    file.write(bytes(100_000)); os.kill(os.getpid(), 9)"
    )
    killed = subprocess.run([sys.executable, "-c", program, tmp_path / "weights.safetensors"])
    assert (killed.returncode, list(tmp_path.iterdir())) == (-signal.SIGKILL, [])
