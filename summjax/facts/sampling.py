"""The sources, and the sentences of each, that claims are made from."""

import hashlib
import heapq
from collections.abc import Iterable
from typing import NamedTuple

import regex

from summjax.data.fields import Record
from summjax.facts.evidence import Article, claims_of
from summjax.facts.prose import capitalized, untokenized
from summjax.knowledge.sentences import is_english

_SENTENCE_WORDS = range(7, 46)  # FactCC's least is eight tokens, with the full stop.
_TRANSLATED_WORDS = range(7, 26)
_DATELINE = regex.compile(r"^.{0,50}\) ?(?:--|—) ?")


class SampledSource(NamedTuple):
    source: str
    sentences: list[str]
    references: list[str]
    """The sentences of its summaries."""

    @classmethod
    def of(cls, record: Record, most_sentences: int) -> "SampledSource":
        sentences = map(_prose, Article(record.source).passages if is_english(record.source) else [])
        usable = [sentence for sentence in sentences if _stands_alone(sentence)]
        references = [_prose(claim) for summary in record.summaries for claim in claims_of(summary)]
        short = [claim for claim in references if len(claim.split()) < _SENTENCE_WORDS.stop]
        return cls(record.source, usable[:most_sentences], short[:most_sentences])

    @property
    def to_translate(self) -> str | None:
        """Small models translate short sentences best."""
        return next((each for each in self.sentences if len(each.split()) in _TRANSLATED_WORDS), None)


def sample_records(records: Iterable[Record], count: int, seed: int) -> list[Record]:
    """A random sample, whatever the records' order. A smaller one is the start of a larger one."""

    def random_key(record: Record) -> bytes:
        return hashlib.sha256(f"{seed} {record.source}".encode(errors="replace")).digest()

    return heapq.nsmallest(count, (record for record in records if record.source.strip()), key=random_key)


def _stands_alone(sentence: str) -> bool:
    """Not if it is part of a longer quotation."""
    return len(sentence.split()) in _SENTENCE_WORDS and sum(map(sentence.count, '"“”')) % 2 == 0


def _prose(sentence: str) -> str:
    return capitalized(_DATELINE.sub("", untokenized(sentence.encode(errors="replace").decode())))
