"""CIDEr-D (Vedantam et al. 2015), as pycocoevalcap computes it.

An n-gram's weight depends on all examples. Naming n-grams by 64-bit hashes lets batches agree on them
without a table of the n-grams themselves.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from summjax.metrics.bootstrap import Samples
from summjax.metrics.names import ORDERS
from summjax.metrics.texts import Floats, Ints, Texts, group_batches, owners, places, ratio, starts
from summjax.metrics.tokenizers import Tokenizer
from summjax.text.vocabulary import Numbering

Hashes = NDArray[np.uint64]

_LENGTH_SIGMA = 6


def cider(summaries: Sequence[str], references: Sequence[Sequence[str]], tokenize: Tokenizer) -> Samples:
    examples = [(summary, *texts) for summary, texts in zip(summaries, references, strict=True)]
    numbering = Numbering()
    batches = [_Batch(batch, tokenize, numbering) for batch in group_batches(examples)]
    total = np.zeros(len(examples))
    for n in ORDERS:
        known, frequency = np.unique(
            np.hstack([batch.reference_ngrams(n) for batch in batches]), return_counts=True
        )
        total += np.hstack([batch.similarity(n, known, frequency, len(examples)) for batch in batches])
    return Samples.of_shares(10 * total / len(ORDERS))


class _Batch:
    """Examples, each of them a summary followed by its references."""

    def __init__(self, examples: Sequence[Sequence[str]], tokenize: Tokenizer, numbering: Numbering) -> None:
        texts = Texts.encode(([text] for example in examples for text in example), tokenize, numbering)
        self.tokens, self.lengths = texts.tokens.astype(np.int32), texts.lengths
        self.sizes = np.array([len(example) for example in examples])
        self.example_of, self.is_reference = owners(self.sizes), places(self.sizes) > 0
        self.summary_of = starts(self.sizes)[self.example_of]

    def reference_ngrams(self, n: int) -> Hashes:
        """Each n-gram once for every example whose references hold it."""
        ngrams, texts = self._ngrams(n)
        ngrams, texts = ngrams[self.is_reference[texts]], texts[self.is_reference[texts]]
        return ngrams[_distinct(_mix(ngrams, self.example_of[texts]))[0]]

    def similarity(self, n: int, known: Hashes, frequency: Ints, example_count: int) -> Floats:
        """Each summary's clipped cosine, less for a difference in length, averaged over its references."""
        ngrams, texts = self._ngrams(n)
        kept, occurrences = _distinct(_mix(ngrams, texts))
        ngrams, texts = ngrams[kept], texts[kept]
        weights = occurrences * np.log(example_count / np.maximum(_look_up(ngrams, known, frequency), 1))
        in_summary = _look_up(_mix(ngrams, self.summary_of[texts]), _mix(ngrams, texts), weights)
        products = np.bincount(texts, np.minimum(in_summary, weights) * weights, len(self.lengths))
        norms = np.sqrt(np.bincount(texts, weights**2, len(self.lengths)))
        bigrams = np.maximum(self.lengths - 1, 0)  # The reference code measures length in bigrams.
        penalty = np.exp(-((bigrams - bigrams[self.summary_of]) ** 2) / (2 * _LENGTH_SIGMA**2))
        cosines = ratio(products, norms * norms[self.summary_of]) * penalty * self.is_reference
        return np.bincount(self.example_of, cosines) / (self.sizes - 1)

    def _ngrams(self, n: int) -> tuple[Hashes, Ints]:
        """Every occurrence of an n-gram, and the text that it is in."""
        counts = np.maximum(self.lengths - n + 1, 0)
        positions = np.repeat(starts(self.lengths), counts) + places(counts)
        hashes = np.ones(len(positions), np.uint64)
        for offset in range(n):
            hashes = _mix(hashes, self.tokens[positions + offset])
        return hashes, owners(counts)


def _mix(hashes: Hashes, numbers: NDArray[np.integer]) -> Hashes:
    mixed = (hashes + numbers.astype(np.uint64)) * np.uint64(0x9E3779B97F4A7C15)
    return (mixed ^ mixed >> np.uint64(29)) * np.uint64(0xBF58476D1CE4E5B9)


def _distinct(keys: Hashes) -> tuple[Ints, Ints]:
    """A position and the count of each key, in order. `np.unique` would use a much slower, stable sort."""
    order = np.argsort(keys)
    ranked = keys[order]
    firsts = np.flatnonzero(np.diff(ranked, prepend=~ranked[:1]))
    return order[firsts], np.diff(firsts, append=len(keys))


def _look_up(wanted: Hashes, keys: Hashes, values: NDArray[np.number]) -> Floats:
    """The values that go with sorted `keys`, and 0 for what is missing."""
    found = np.zeros(len(wanted))
    if len(keys):
        order = np.argsort(wanted)  # Searching in order stays in the processor's cache.
        index = np.minimum(np.searchsorted(keys, wanted[order]), len(keys) - 1)
        found[order] = values[index] * (keys[index] == wanted[order])
    return found
