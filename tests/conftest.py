import importlib.metadata
import logging
import os
import shutil
import sys
import tempfile
from pathlib import Path

import filelock
import pytest

from summjax.devices.process import claim_process
from tests.buckets import bucket, bucket_service  # noqa: F401

os.environ["JAX_NUM_CPU_DEVICES"] = "8"
# The tests' time is nearly all compilation, which these cut to a third. Set XLA_FLAGS to test without them.
os.environ.setdefault(
    "XLA_FLAGS",
    "--xla_backend_optimization_level=0 --xla_llvm_disable_expensive_passes=true"
    + " --xla_cpu_use_fusion_emitters=false" * importlib.metadata.version("jaxlib").startswith("0.10."),
)

importlib.import_module("tests.shapes").enforce()  # It imports JAX, which reads those settings.


def pytest_configure(config):
    """A fresh cache for each test run, which its workers inherit and share."""
    claim_process()  # Or the first test of the command line would, for those that happen to follow it.
    if not hasattr(config, "workerinput"):
        cache = os.environ["SUMMJAX_CACHE"] = tempfile.mkdtemp(prefix="summjax-tests-")
        config.add_cleanup(lambda: shutil.rmtree(cache, ignore_errors=True))


@pytest.fixture(scope="session")
def real_data():
    if "SUMMJAX_DATA" not in os.environ:
        pytest.skip("SUMMJAX_DATA is not set")
    return Path(os.environ["SUMMJAX_DATA"])


def made_by_one_worker(name, make):
    path = Path(os.environ["SUMMJAX_CACHE"], name)
    with filelock.FileLock(path.with_suffix(".lock")):
        if not path.exists():
            make(path)
    return path


@pytest.fixture(scope="session")
def toy_corpus():
    from summjax.data.generated import write_generated_corpus

    return made_by_one_worker("corpus", lambda path: write_generated_corpus(path, train=600, held_out=21))


@pytest.fixture(scope="session")
def toy_run(toy_corpus):
    """A model that has learnt the toy corpus. Tests must not change it."""
    import summjax

    settings = {"steps": 300, "overrides": {"precision": "float32"}, "devices": 1}
    return made_by_one_worker("toy", lambda path: summjax.train("demo", toy_corpus, path, **settings))


@pytest.fixture
def summjax_command(monkeypatch, capsys):
    """Runs the command line in this process. Returns its exit status or message, its output and its log."""
    from summjax.cli import main

    logger = logging.getLogger("summjax")
    for name in ("handlers", "propagate", "level"):
        monkeypatch.setattr(logger, name, getattr(logger, name))

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["summjax", *map(str, arguments)])
        with pytest.raises(SystemExit) as stop:
            main()
        return stop.value.code, *capsys.readouterr()

    return run
