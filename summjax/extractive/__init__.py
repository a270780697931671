"""Summarizers that select text from the source."""

from summjax.extractive.lead import Lead
from summjax.summarizer import Summarizer

METHODS: dict[str, type[Summarizer]] = {"lead": Lead}
