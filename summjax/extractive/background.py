"""What a training corpus says about terms: how rare each is, and which its summaries favour."""

import collections
import dataclasses
import heapq
import math
from collections.abc import Iterable, Mapping
from typing import Self

import numpy as np

# Rarer terms all count as having this many documents. Otherwise a training document, which is part of the
# corpus, would never have an unseen term, and a new one often would.
_RARE = 2
_SALIENT_TERMS = 200
_SMOOTHING_DOCUMENTS = 20


@dataclasses.dataclass(frozen=True)
class Background:
    documents: int = 0
    frequencies: Mapping[str, int] = dataclasses.field(default_factory=dict)
    salient: frozenset[str] = frozenset()

    @classmethod
    def count(cls, pairs: Iterable[tuple[set[str], set[str]]]) -> Self:
        """From the terms of each document and of its summary."""
        documents, frequencies, kept = 0, collections.Counter[str](), collections.Counter[str]()
        for source, summary in pairs:
            documents += 1
            frequencies.update(source)
            kept.update(source & summary)
        common = {term: count for term, count in sorted(frequencies.items()) if count > _RARE}
        salient = heapq.nlargest(
            _SALIENT_TERMS,
            filter(kept.__contains__, common),
            key=lambda term: kept[term] / (common[term] + _SMOOTHING_DOCUMENTS),
        )
        return cls(documents, common, frozenset(salient))

    def idf(self, term: str) -> float:
        return math.log(max(self.documents, _RARE) / self.frequencies.get(term, _RARE))

    def arrays(self) -> dict[str, np.ndarray]:
        return {
            "documents": np.array([self.documents], np.int64),
            "terms": np.frombuffer(" ".join(self.frequencies).encode(), np.uint8),
            "frequencies": np.array(list(self.frequencies.values()), np.int32),
            "salient": np.array([term in self.salient for term in self.frequencies], bool),
        }

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, np.ndarray]) -> Self:
        terms = arrays["terms"].tobytes().decode().split()
        frequencies = dict(zip(terms, arrays["frequencies"].tolist(), strict=True))
        salient = frozenset(terms[index] for index in np.flatnonzero(arrays["salient"]))
        return cls(int(arrays["documents"][0]), frequencies, salient)
