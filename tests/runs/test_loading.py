import json
import re
import subprocess
import sys
from pathlib import Path

import jax
import pytest

import summjax
from summjax.devices import hosts

_LOADING = """
import gc, json, sys, jax, summjax
summjax.load(sys.argv[1], devices=1).summarize("Ana Bell, a poet from Rome, gave a long speech in Oslo.")
settings = lambda: [gc.get_freeze_count() > 0, not jax.config.values["jax_cpu_enable_async_dispatch"]]
before, modules = settings(), list(sys.modules)
summjax.configure_process()
print(json.dumps([before, settings(), modules, jax.config.jax_compilation_cache_dir]))
"""


def test_loading_imports_no_trainer_and_turns_on_only_the_compilation_cache(toy_run):
    before, after, modules, cache = json.loads(
        subprocess.check_output([sys.executable, "-c", _LOADING, toy_run])
    )
    assert (before, after, bool(cache)) == ([False, False], [True, True], True)
    unwanted = ("summjax.training", "optax", "orbax", "grain", "tensorboardX", "pyarrow", "summjax.knowledge")
    assert [name for name in modules if name.startswith(unwanted)] == []
    assert [name for name in modules if ".papers." in name] == ["summjax.models.papers.pointer_generator"]


def test_one_module_holds_the_private_names_of_jax_and_orbax():
    private = re.compile(r"\b(jax|jaxlib|ocp|checkpoint)\._[a-z]|commit_success|orbax-checkpoint-tmp")
    modules = Path(summjax.__file__).parent.rglob("*.py")
    assert [path.name for path in modules if private.search(path.read_text(encoding="utf-8"))] == [
        "internals.py"
    ]


def test_a_job_whose_private_state_has_moved_is_not_taken_for_one_host(monkeypatch):
    monkeypatch.setattr(jax.distributed, "is_initialized", lambda: True)
    monkeypatch.setitem(sys.modules, "jax._src.distributed", None)
    with pytest.raises(ImportError):
        hosts.is_primary()
