import hashlib
import http.server
import json
import os
import shutil
import socket
import subprocess
import sys
import threading

import numpy as np
import pytest

from summjax import pretrained
from summjax.base.errors import InputError
from summjax.pretrained.checkpoint import open_checkpoint
from summjax.runs.config_files import read_config
from summjax.summarizers import load_pretrained
from summjax.training.finetuning import complete_config
from tests.pretrained.tiny import write_t5

pytest.importorskip("tokenizers")


@pytest.fixture
def folder(tmp_path):
    return write_t5(tmp_path / "tiny")


def change_config(folder, **changes):
    values = json.loads((folder / "config.json").read_text()) | changes
    (folder / "config.json").write_text(
        json.dumps({key: value for key, value in values.items() if value != "gone"})
    )


def test_only_folders_with_a_config_and_plausible_ids_count_as_pretrained(folder, monkeypatch):
    monkeypatch.chdir(folder.parent)
    (folder.parent / "runs").mkdir()
    assert all(map(pretrained.is_pretrained, ["tiny", folder, "google-t5/t5-small"]))
    others = ["runs", "runs/typo", "./a/b", "../typo", "a/b/c", "lexrnak", "gs://a/b", folder / "typo"]
    assert not any(map(pretrained.is_pretrained, others))


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"model_type": "gpt2"}, "architecture 'gpt2' is not supported for summarizing.*bart, t5"),
        ({"d_model": "gone"}, "config.json lacks 'd_model'"),
        ({"d_ff": 9}, r"wi.weight has the shape \(8, 8\), which contradicts config.json"),
        ({"vocab_size": 40}, "shared.weight has the shape"),
        ({"num_layers": 2}, "the weights lack decoder.block.1"),
        ({"feed_forward_proj": "mish"}, "activation: should be 'relu'"),
        ({"task_specific_params": {"summarization": {"num_beams": 0}}}, "generation settings: beam_size"),
        ({"decoder_start_token_id": 99}, "wrong type or value"),
    ],
)
def test_a_bad_config_is_explained(folder, changes, message):
    change_config(folder, **changes)
    with pytest.raises(InputError, match=message):
        load_pretrained(folder, devices=1)


@pytest.mark.parametrize(
    ("file", "if_missing", "if_cut"),
    [
        ("config.json", "has no config.json", "config.json is not valid JSON"),
        ("tokenizer.json", "has no tokenizer.json; transformers writes one", "tokenizer.json is damaged"),
        ("model.safetensors", "has no model.safetensors.*save_pretrained", "damaged or incomplete"),
    ],
)
def test_a_cut_or_missing_file_is_named(folder, file, if_missing, if_cut):
    (folder / file).write_bytes((folder / file).read_bytes()[:-9])
    with pytest.raises(InputError, match=if_cut):
        open_checkpoint(folder)
    (folder / file).unlink()
    with pytest.raises(InputError, match=if_missing):
        open_checkpoint(folder)


def test_files_saved_on_windows_read_the_same(folder):
    before = open_checkpoint(folder)
    for file in folder.glob("*.json"):
        text = json.dumps(json.loads(file.read_text()), indent=1)
        file.write_text(text, encoding="utf-8-sig", newline="\r\n")
    after = open_checkpoint(folder)
    assert (after.model, after.decoding, after.codec.pieces(["a b"])) == (
        before.model,
        before.decoding,
        before.codec.pieces(["a b"]),
    )


def test_the_identity_follows_the_files_and_not_their_place(folder):
    from safetensors.numpy import load_file, save_file

    weights = folder / "model.safetensors"
    tensors = load_file(weights) | {"unchanged": np.zeros(1 << 20, np.float32)}  # The end of the file.
    save_file(tensors, weights)
    first = open_checkpoint(folder).identity()
    assert open_checkpoint(shutil.copytree(folder, folder.with_name("copy"))).identity() == first
    tensors["encoder.final_layer_norm.weight"] += 1
    save_file(tensors, weights)
    assert open_checkpoint(folder).identity() != first


@pytest.mark.parametrize(("general", "expected"), [("a b ", "a b "), (" ", ""), (None, "")])
def test_without_a_task_the_general_prefix_holds_unless_it_is_blank(folder, general, expected):
    change_config(folder, task_specific_params="gone", prefix=general)
    assert open_checkpoint(folder).codec.config.prefix == expected


def test_a_models_own_generation_settings_overrule_those_of_the_task_that_it_inherited(folder):
    (folder / "generation_config.json").write_text('{"max_length": 4, "num_beams": 3}')
    found = open_checkpoint(folder)
    assert (found.decoding.min_length, found.decoding.max_length, found.decoding.beam_size) == (0, 3, 3)
    assert (found.decoding.block_ngrams, found.codec.config.prefix) == (1, "j j ")


def test_every_ignored_generation_setting_is_named(folder, caplog):
    idle = {"top_k": 50, "do_sample": False, "use_cache": True, "_from_model_config": True, "min_p": None}
    ignored = {"temperature": 0.5, "sequence_bias": [[[4], 1.0]], "num_return_sequences": 2, "max_time": 9}
    (folder / "generation_config.json").write_text(json.dumps(idle | ignored))
    change_config(folder, repetition_penalty=1.2)
    open_checkpoint(folder)
    assert f"without {', '.join(sorted([*ignored, 'repetition_penalty']))}, which" in caplog.text


def test_a_t5_without_a_prefix_warns_once(folder, caplog):
    load_pretrained(folder, devices=1).summarize([])
    change_config(folder, task_specific_params="gone")
    summarizer = load_pretrained(folder, devices=1)
    summarizer.summarize([], prefix="a")
    assert "names no task" not in caplog.text
    for each in (summarizer.with_references([]), summarizer):
        each.summarize([])
    assert caplog.text.count("names no task") == 1


def test_a_search_that_cannot_work_is_refused_before_fine_tuning(folder):
    with pytest.raises(InputError, match="unknown=source need a model that reads whole words"):
        complete_config(read_config(folder, ["decoding.unknown=source"]))


def test_the_missing_extra_is_named(folder, monkeypatch):
    monkeypatch.setitem(sys.modules, "tokenizers", None)
    with pytest.raises(InputError, match=r"needs tokenizers; .*pip install .*'tokenizers>="):
        open_checkpoint(folder)


def test_task_settings_fill_the_gaps_in_the_models_own_and_unsupported_ones_are_reported(folder, caplog):
    general = {"num_beams": 7, "length_penalty": 0.5, "repetition_penalty": 2.5, "forced_eos_token_id": 1}
    (folder / "generation_config.json").write_text(json.dumps(general))
    decoding = open_checkpoint(folder).decoding
    assert (decoding.beam_size, decoding.alpha, decoding.min_length, decoding.max_length) == (7, 0.5, 4, 7)
    assert "decoding without repetition_penalty" in caplog.text


class Hub(http.server.SimpleHTTPRequestHandler):
    """Serves the folder `tiny` as owner/tiny. Like mirrors, it gives no reason for a 404."""

    def translate_path(self, path):
        parts = path.split("/")
        return str(self.server.root / parts[2] / parts[-1])

    def end_headers(self):
        self.send_header("X-Repo-Commit", "a" * 40)
        self.send_header("ETag", hashlib.sha1(self.path.encode()).hexdigest())
        super().end_headers()

    def log_message(self, *_):
        pass


_FETCH = """
import sys, time
time.sleep = lambda _: None  # The client waits between its attempts.
from summjax.base.errors import InputError
from summjax.pretrained.hub import ModelFiles
for name in sys.argv[1:]:
    try:
        files = ModelFiles(name)
        print(files.json("generation_config.json"), len(files.read("model.safetensors")))
    except InputError as error:
        print(error)
"""


def test_downloads_are_kept_and_failures_explained(folder, tmp_path):
    def fetch(port, **variables):
        variables |= {"HF_ENDPOINT": f"http://127.0.0.1:{port}", "HF_HOME": str(tmp_path / "home")}
        variables |= {"PYTHONPATH": os.pathsep.join(sys.path), "HF_HUB_DISABLE_TELEMETRY": "1"}
        command = [sys.executable, "-c", _FETCH, "owner/tiny", "owner/typo"]
        return subprocess.run(
            command, env=variables, cwd=tmp_path, capture_output=True, text=True, check=True
        )

    size = (folder / "model.safetensors").stat().st_size
    with http.server.HTTPServer(("127.0.0.1", 0), Hub) as server:
        server.root = tmp_path
        threading.Thread(target=server.serve_forever, daemon=True).start()
        online = fetch(server.server_port, TQDM_POSITION="-1")  # Shows bars without a terminal.
        server.shutdown()
    assert online.stdout.splitlines()[0] == f"{{}} {size}"
    assert (
        "owner/typo: no such run or folder here, and the Hugging Face hub has no such model" in online.stdout
    )
    assert "model.safetensors" in online.stderr

    shutil.rmtree(folder)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        offline = fetch(closed.getsockname()[1])
    assert offline.stdout.splitlines()[0] == f"{{}} {size}"
    assert "config.json can't be fetched from the Hugging Face hub" in offline.stdout
