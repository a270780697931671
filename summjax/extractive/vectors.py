"""Sentences as unit vectors, and their cosines, without ever holding a float for every pair."""

import dataclasses
import functools
import itertools
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from summjax.metrics.texts import Floats, Ints, ratio

_LARGEST_DENSE = 400_000
_BLOCK_ENTRIES = 2_000_000


class TermCounts(NamedTuple):
    """An entry for each distinct term of each sentence, ordered by sentence."""

    sentences: Ints
    terms: Ints
    counts: Ints
    shape: tuple[int, int]

    @classmethod
    def of(cls, sentences: Iterable[Iterable[str]]) -> "TermCounts":
        """Terms are numbered in the order in which they first appear."""
        flat, sizes = list[str](), list[int]()
        for terms in sentences:
            before = len(flat)
            flat += terms
            sizes.append(len(flat) - before)
        numbers = dict(zip(dict.fromkeys(flat), itertools.count()))
        width = max(len(numbers), 1)
        columns = np.fromiter(map(numbers.get, flat), np.int64, len(flat))
        keys, counts = np.unique(np.arange(len(sizes)).repeat(sizes) * width + columns, return_counts=True)
        return cls(*np.divmod(keys, width), counts, (len(sizes), width))


@dataclasses.dataclass(frozen=True)
class Vectors:
    """A row for each sentence, of length 1, or 0 if it has no terms.

    Only the columns that two rows share are stored; `private` is the squared length of the rest.
    """

    shared: Any  # A NumPy array, or for a long document a SciPy one.
    private: Floats

    @classmethod
    def tf_idf(cls, table: TermCounts) -> Self:
        count = table.shape[0]
        sentences_with = np.bincount(table.terms, minlength=table.shape[1])
        frequencies = sentences_with[table.terms]
        weights = table.counts * np.log(count / frequencies)
        values = ratio(weights, np.sqrt(np.bincount(table.sentences, weights**2, count))[table.sentences])
        common = frequencies > 1
        private = np.bincount(table.sentences, values**2 * ~common, count).astype(float)
        columns = np.cumsum(sentences_with > 1)
        entries, shape = (table.sentences[common], columns[table.terms[common]] - 1), (count, columns[-1])
        if count * columns[-1] > _LARGEST_DENSE:
            from scipy.sparse import csr_array  # Importing it takes longer than summarizing an article.

            return cls(csr_array((values[common], entries), shape), private)
        dense = np.zeros(shape)
        dense[entries] = values[common]
        return cls(dense, private)

    @classmethod
    def normalized(cls, rows: ArrayLike) -> Self:
        dense = np.asarray(rows, np.float64)
        return cls(ratio(dense, np.linalg.norm(dense, axis=1, keepdims=True)), np.zeros(len(dense)))

    def __len__(self) -> int:
        return len(self.private)

    @functools.cached_property
    def filled(self) -> NDArray[np.bool_]:
        return (self.shared * self.shared).sum(axis=1) + self.private > 0

    def subset(self, rows: Ints) -> "Vectors":
        return Vectors(self.shared[rows], self.private[rows])

    def times(self, weights: Floats) -> Floats:
        """The matrix of all cosines times `weights`, a vector or a matrix."""
        return self.shared @ (self.shared.T @ weights) + (self.private * weights.T).T

    def cosines(self, rows: Ints) -> Floats:
        """A row for every sentence, and a column for each of `rows`."""
        chosen = self.shared[rows].T
        cosines = self.shared @ (chosen if isinstance(chosen, np.ndarray) else chosen.toarray(order="C"))
        cosines[rows, np.arange(len(rows))] += self.private[rows]
        return cosines

    def neighbours(self, row: int) -> tuple[Ints | slice, Floats]:
        """The other rows that may have a term of this one, and their cosines with it."""
        if isinstance(self.shared, np.ndarray):
            return slice(None), self.shared @ self.shared[row]
        found = self.shared[row : row + 1] @ self._by_term
        return found.indices, found.data

    @functools.cached_property
    def _by_term(self) -> Any:
        return self.shared.T.tocsr()

    def links(self, threshold: float) -> NDArray[np.bool_]:
        """Which pairs have a cosine above `threshold`."""
        linked = np.empty((len(self), len(self)), bool)
        for block in blocks(len(self), max(self.shared.shape), _BLOCK_ENTRIES):
            linked[block] = (self.cosines(np.arange(block.start, block.stop)) > threshold).T
        return linked


def blocks(rows: int, width: int, entries: int) -> Iterator[slice]:
    """Runs of rows that together have about `entries`."""
    step = max(entries // max(width, 1), 1)
    return (slice(start, min(start + step, rows)) for start in range(0, rows, step))
