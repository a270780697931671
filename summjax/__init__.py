"""Train, decode and evaluate text summarizers, fast, in JAX."""

import importlib
from typing import TYPE_CHECKING, Any

from summjax.errors import InputError

if TYPE_CHECKING:
    from summjax.api import check, evaluate, train
    from summjax.benchmarking import bench
    from summjax.data.records import Columns
    from summjax.discovery import describe, environment, list_configs, list_methods, resolve_config
    from summjax.extractive.keywords import keywords
    from summjax.hosts import join_hosts
    from summjax.inspection import report
    from summjax.knowledge.extraction import triples
    from summjax.loading import load, load_checker, load_classifier
    from summjax.rating import make_study, read_ratings
    from summjax.scoring import score
    from summjax.summarizer import Together
    from summjax.training.claims_file import write_claims
    from summjax.training.export import export
    from summjax.tuning import tune

__all__ = [
    "Columns",
    "InputError",
    "Together",
    "bench",
    "check",
    "describe",
    "environment",
    "evaluate",
    "export",
    "join_hosts",
    "keywords",
    "list_configs",
    "list_methods",
    "load",
    "load_checker",
    "load_classifier",
    "make_study",
    "read_ratings",
    "report",
    "resolve_config",
    "score",
    "train",
    "triples",
    "tune",
    "write_claims",
]

_HOMES = {
    "Columns": "data.records",
    "Together": "summarizer",
    "bench": "benchmarking",
    "describe": "discovery",
    "environment": "discovery",
    "check": "api",
    "evaluate": "api",
    "export": "training.export",
    "join_hosts": "hosts",
    "keywords": "extractive.keywords",
    "list_configs": "discovery",
    "list_methods": "discovery",
    "load": "loading",
    "load_checker": "loading",
    "load_classifier": "loading",
    "make_study": "rating",
    "read_ratings": "rating",
    "report": "inspection",
    "resolve_config": "discovery",
    "score": "scoring",
    "train": "api",
    "triples": "knowledge.extraction",
    "tune": "tuning",
    "write_claims": "training.claims_file",
}


def __getattr__(name: str) -> Any:
    """Imports on first use, so that `import summjax` costs nothing."""
    if name not in _HOMES:
        raise AttributeError(f"module 'summjax' has no attribute {name!r}")
    return getattr(importlib.import_module(f"summjax.{_HOMES[name]}"), name)
