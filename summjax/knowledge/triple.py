"""A fact, and the place where a text states it."""

from typing import NamedTuple

Spans = tuple[tuple[int, int], ...]
"""The start and end, in characters, of each run of words. Empty for words that are only implied."""


class Triple(NamedTuple):
    subject: str
    relation: str
    object: str


class Mention(NamedTuple):
    triple: Triple
    spans: tuple[Spans, Spans, Spans]
