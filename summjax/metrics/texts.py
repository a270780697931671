"""Many texts as flat arrays of word numbers, so that numpy can count in all of them at once."""

import dataclasses
import functools
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from summjax.metrics.tokenizers import Tokenizer
from summjax.text.vocabulary import Numbering

Ints = NDArray[np.int64]
Floats = NDArray[np.float64]

# Enough text to hide numpy's cost per call, little enough to need only tens of megabytes.
BATCH_CHARACTERS = 3_000_000


class NgramCounts(NamedTuple):
    """A row for each distinct n-gram of each group of texts, ordered by group."""

    counts: Ints  # [row, text within the group]
    groups: Ints  # [row]
    rows: Ints  # [occurrence]; for unigrams, that is a row for each token


@dataclasses.dataclass(frozen=True)
class Texts:
    tokens: Ints
    sentence_lengths: Ints
    sentence_counts: Ints

    @classmethod
    def encode(cls, texts: Iterable[Sequence[str]], tokenize: Tokenizer, numbering: Numbering) -> "Texts":
        """Each text is given as its sentences."""
        tokens: list[int] = []
        ends, counts, number = [0], [], numbering.__getitem__
        for sentences in texts:
            counts.append(len(sentences))
            for sentence in sentences:
                tokens += map(number, tokenize(sentence))
                ends.append(len(tokens))
        return cls(np.fromiter(tokens, np.int64, len(tokens)), np.diff(ends), np.array(counts, np.int64))

    @functools.cached_property
    def text_of_sentence(self) -> Ints:
        return owners(self.sentence_counts)

    @functools.cached_property
    def text_of_token(self) -> Ints:
        return np.repeat(self.text_of_sentence, self.sentence_lengths)

    @functools.cached_property
    def lengths(self) -> Ints:
        return np.bincount(self.text_of_token, minlength=len(self.sentence_counts))

    def count_ngrams(self, longest: int, group_size: int) -> Iterator[NgramCounts]:
        """The counts for n from 1 to `longest`. Every `group_size` texts form a group."""
        positions, texts = np.arange(len(self.tokens)), self.text_of_token
        rows, ends = texts // group_size, np.cumsum(self.lengths)
        for offset in range(longest):
            fits = positions + offset < ends[texts]
            positions, texts = positions[fits], texts[fits]
            # An n-gram is the row of its first n - 1 words, and one word more.
            _, rows = np.unique(pair_keys(rows[fits], self.tokens[positions + offset]), return_inverse=True)
            size = rows.max(initial=-1) + 1
            group, member = np.divmod(texts, group_size)
            groups = np.empty(size, np.int64)
            groups[rows] = group
            counts = np.bincount(member * size + rows, minlength=group_size * size)
            yield NgramCounts(counts.reshape(group_size, size).T, groups, rows)


def pair_keys(first: Ints, second: Ints) -> Ints:
    """One number for each pair of numbers, in the pairs' order."""
    return first << 32 | second


def starts(sizes: Ints) -> Ints:
    """Where each of several runs begins when they are laid end to end."""
    return np.cumsum(sizes) - sizes


def owners(sizes: Ints) -> Ints:
    """The run that each element belongs to."""
    return np.repeat(np.arange(len(sizes)), sizes)


def places(sizes: Ints) -> Ints:
    """Each element's position within its run."""
    return np.arange(sizes.sum()) - np.repeat(starts(sizes), sizes)


def batches(costs: Ints, budget: int) -> Iterator[slice]:
    """Consecutive items that together cost about `budget`."""
    cuts = np.flatnonzero(np.diff(starts(costs) // budget, prepend=-1, append=-1))
    return map(slice, cuts[:-1].tolist(), cuts[1:].tolist())


def group_batches(groups: Sequence[Sequence[str]]) -> Iterator[Sequence[Sequence[str]]]:
    """Groups of texts in order, as many at a time as suits numpy."""
    costs = np.array([sum(map(len, group)) + 1 for group in groups])
    return (groups[batch] for batch in batches(costs, BATCH_CHARACTERS))


def ratio(top: NDArray[np.number], bottom: NDArray[np.number]) -> Floats:
    """Division that gives 0 where `bottom` is 0."""
    return np.divide(top, bottom, out=np.zeros(np.broadcast(top, bottom).shape), where=bottom != 0)
