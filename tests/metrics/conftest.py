import importlib.util
import logging

import pytest

from summjax.data.records import read_summaries


@pytest.fixture(autouse=True)
def _warnings_reach_caplog(monkeypatch):
    """The command line, if an earlier test ran it, keeps the log to itself."""
    monkeypatch.setattr(logging.getLogger("summjax"), "propagate", True)


@pytest.fixture(scope="session")
def perl():
    if not importlib.util.find_spec("rouge_metric"):
        pytest.skip("rouge-metric is not installed")
    from . import perl_rouge

    if not perl_rouge.is_installed():
        pytest.skip("Perl with XML::Parser is not installed")
    return perl_rouge


@pytest.fixture(scope="session")
def real_pairs(real_data):
    """Reads (summaries, references) from two files of the real data."""

    def read(summaries, references, every=1):
        ours, theirs = (
            [texts for _, texts in read_summaries(real_data / name)] for name in (summaries, references)
        )
        return [texts[0] for texts in ours[::every]], theirs[::every]

    return read
