"""Scores of strings against strings."""

from summjax.metrics.inputs import check_references
from summjax.metrics.protocols import PROTOCOLS, Protocol
from summjax.metrics.scoring import compare, score

__all__ = ["PROTOCOLS", "Protocol", "check_references", "compare", "score"]
