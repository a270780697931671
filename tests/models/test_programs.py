"""The programs of the first release's manual, as it printed them."""

import shutil
from pathlib import Path

import jax
import numpy as np

import summjax
from summjax.models import MODELS

PROGRAMS = Path(__file__).parent / "programs"


def run(name):
    names = {"__name__": name}
    exec(compile((PROGRAMS / f"{name}.txt").read_text(), name, "exec"), names)
    return names


def test_the_loss_and_the_search_work_inside_a_callers_own_jit():
    names = run("loss_and_search")
    assert jax.tree.structure(names["gradients"]) == jax.tree.structure(names["params"])
    assert np.any(names["gradients"]["gate"]["bias"])
    assert names["totals"].target_tokens == 3
    assert len(names["best"]) <= 5


def test_a_model_with_a_loss_of_its_own_trains_and_summarizes(toy_corpus, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setitem(MODELS, "gist", None)  # So that the program's entry is gone afterwards.
    Path("corpus").symlink_to(toy_corpus)
    shutil.copy(PROGRAMS / "gist.yaml", ".")
    run("gist")
    summary = summjax.load("runs/gist", devices=1).summarize("Ana Lima gave a long speech in Porto.")
    assert "speaks in" in summary
