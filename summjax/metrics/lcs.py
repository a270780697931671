"""Longest common subsequences, plain and weighted, for ROUGE-L and ROUGE-W (Lin 2004, sections 3 and 4).

In every `Texts` here, text 2p is the summary of pair p and text 2p + 1 is its reference.
"""

import functools
from collections.abc import Callable, Iterator

import numpy as np
from numpy.typing import NDArray

from summjax.metrics.texts import Floats, Ints, Texts, batches, owners, places, starts

_SENTENCE_PAIRS_AT_ONCE = 500_000
_CELLS_PER_DIAGONAL = 50_000  # Fits the processor's cache.
_DIAGONALS_AT_ONCE = 2048
_CHECKPOINTS = 10
_LENGTH_SPREAD = 1.45  # Sentences are padded to at most this many times their length.


def whole_text_hits(texts: Texts) -> Ints:
    """The length of each pair's longest common subsequence, whatever the sentences."""
    from rapidfuzz.distance.LCSseq import similarity

    tokens, ends = texts.tokens.tolist(), [0, *np.cumsum(texts.lengths).tolist()]
    spans = zip(ends[::2], ends[1::2], ends[2::2], strict=False)
    return np.array([similarity(tokens[start:middle], tokens[middle:end]) for start, middle, end in spans])


def union_marks(texts: Texts, exponent: float) -> NDArray[np.bool_]:
    """True for the reference tokens that are in the subsequence shared with any sentence of the summary."""
    marks = np.zeros(len(texts.tokens), bool)
    first_tokens, lengths = starts(texts.sentence_lengths), texts.sentence_lengths
    tokens = texts.tokens.astype(np.int32)

    def padded(sentences: Ints) -> NDArray[np.int32]:
        # What lies past a sentence's end affects no cell that the way back visits.
        offsets = np.arange(lengths[sentences].max())[:, None]
        return tokens.take(first_tokens[sentences] + offsets, mode="clip")

    for in_reference, in_summary in _sentence_pairs(texts):
        tables = _Tables(padded(in_reference), padded(in_summary), exponent)
        for lanes, rows in tables.trace_back(lengths[in_reference], lengths[in_summary]):
            marks[first_tokens[in_reference[lanes]] + rows] = True
    return marks


def weighted_runs(texts: Texts, marks: NDArray[np.bool_], hits: Ints, exponent: float) -> Floats:
    """Each pair's sum of weights over its runs of hits. `hits` are the marked positions that count.

    As in the script, only a hit can end a run: a run whose last mark doesn't count goes on to the next hit of
    the sentence, or is lost.
    """
    sentence_of_token = np.append(owners(texts.sentence_lengths), -1)
    sentences = sentence_of_token[hits]
    last = np.flatnonzero(~np.append(marks, False)[hits + 1] | (sentence_of_token[hits + 1] != sentences))
    first = np.maximum(np.append(0, last + 1)[:-1], np.searchsorted(sentences, sentences[last]))
    weights = power(last + 1 - first, exponent)
    pair_count = len(texts.lengths) // 2
    return np.bincount(texts.text_of_token[hits[last]] // 2, weights, pair_count).astype(float)


def power(values: NDArray[np.number], exponent: float) -> Floats:
    """Uses the C library's pow, like Perl: numpy's can differ in the last bit, and that decides ties."""
    distinct, inverse = np.unique(values, return_inverse=True)
    return np.array([value**exponent for value in distinct.tolist()], float)[inverse]


def _sentence_pairs(texts: Texts) -> Iterator[tuple[Ints, Ints]]:
    """Every reference sentence with every sentence of its summary, in batches of similar lengths."""
    sentences = np.flatnonzero(texts.sentence_lengths)
    text_of, lengths = texts.text_of_sentence[sentences], texts.sentence_lengths[sentences]
    counts = np.bincount(text_of, minlength=len(texts.sentence_counts))
    size_class = (np.log(np.maximum(lengths, 5)) / np.log(_LENGTH_SPREAD)).astype(np.int16)
    of_references = np.flatnonzero(text_of % 2)
    summary_of = text_of[of_references] - 1
    partners, first_partner = counts[summary_of], starts(counts)[summary_of]
    for batch in batches(partners, _SENTENCE_PAIRS_AT_ONCE):
        left = np.repeat(of_references[batch], partners[batch])
        right = np.repeat(first_partner[batch], partners[batch]) + places(partners[batch])
        kinds = size_class[left] * 100 + size_class[right]
        order = np.argsort(kinds, kind="stable")
        for alike in np.split(order, np.flatnonzero(np.diff(kinds[order])) + 1):
            for lanes in batches(lengths[left[alike]], _CELLS_PER_DIAGONAL):
                yield sentences[left[alike[lanes]]], sentences[right[alike[lanes]]]


class _Tables:
    """One table for each lane (column of the inputs), of which only three anti-diagonals are kept.

    Cell (i, j) needs only the two anti-diagonals before its own, so a whole anti-diagonal is one array step.
    """

    def __init__(self, reference: NDArray[np.int32], summary: NDArray[np.int32], exponent: float) -> None:
        self.reference, self.summary, self.exponent = reference, summary, exponent
        self.backwards = summary[::-1].copy()
        self.weights = _run_weights(min(len(reference), len(summary)), exponent)
        shape = 3, len(reference) + 1, reference.shape[1]
        self.totals, self.runs = np.zeros(shape, self.weights.dtype), np.zeros(shape, np.int32)

    def trace_back(self, i: Ints, j: Ints) -> Iterator[tuple[Ints, Ints]]:
        """The lanes and reference positions of the matches on the way from cells (i, j) to the edge."""
        width, diagonals = self.reference.shape[1], i + j

        def rows_in_reach(first: int) -> tuple[int, int]:
            """The way back climbs at most a row for each anti-diagonal."""
            ahead = diagonals >= first
            lowest = (i - (diagonals - first))[ahead].min(initial=len(self.reference))
            return max(lowest - 1, 1), i[ahead].max(initial=0)

        for diagonal, low, moves in self._moves(range(2, diagonals.max() + 1), rows_in_reach):
            lanes = (diagonals == diagonal).nonzero()[0]
            row = i[lanes] - 1
            column = diagonal - 2 - row
            equal = self.reference.take(row * width + lanes) == self.summary.take(column * width + lanes)
            yield lanes[equal], row[equal]
            bit = (row + 1 - low) * width + lanes
            up = (moves.take(bit >> 3) >> (bit & 7) & 1).astype(bool)
            row += ~(equal | up)
            column += up & ~equal
            i[lanes] = row
            diagonals[lanes] = np.where(np.minimum(row, column), row + column, 0)

    def _moves(
        self, diagonals: range, rows_in_reach: Callable[[int], tuple[int, int]]
    ) -> Iterator[tuple[int, int, NDArray[np.uint8]]]:
        """From the last anti-diagonal to the first: its first row, and a bit a cell: is the way back upwards?

        Long texts are filled twice, the second time from checkpoints and only near the way back. That keeps
        memory linear, and unlike Hirschberg's method it breaks ties as the script does.
        """
        rows = rows_in_reach(diagonals.start)
        if len(diagonals) <= _DIAGONALS_AT_ONCE:
            yield from reversed([self._fill(diagonal, *rows) for diagonal in diagonals])
            return
        size, checkpoints = -(-len(diagonals) // _CHECKPOINTS), []
        for start in range(0, len(diagonals), size):
            checkpoints.append(
                (stretch := diagonals[start : start + size], self.totals.copy(), self.runs.copy())
            )
            for diagonal in stretch:
                self._fill(diagonal, *rows)
        while checkpoints:
            stretch, self.totals, self.runs = checkpoints.pop()
            yield from self._moves(stretch, rows_in_reach)

    def _fill(self, diagonal: int, low: int, high: int) -> tuple[int, int, NDArray[np.uint8]]:
        totals, runs, weights, shift = self.totals, self.runs, self.weights, len(self.summary) - diagonal
        low = max(low, -shift)
        high = max(min(high, diagonal - 1), low - 1)
        here, above = slice(low, high + 1), slice(low - 1, high)
        now, before, corner = diagonal % 3, (diagonal - 1) % 3, (diagonal - 2) % 3
        up, left = totals[before, above], totals[before, here]
        moves = np.packbits(up >= left, bitorder="little")
        cells = np.maximum(up, left, out=totals[now, here]).ravel()
        equal = (self.reference[above] == self.backwards[shift + low : shift + high + 1]).ravel().nonzero()[0]
        if self.exponent == 1:
            cells[equal] = totals[corner, above].take(equal) + 1
        else:
            run = runs[corner, above].take(equal)
            cells[equal] = totals[corner, above].take(equal) + weights.take(run + 1) - weights.take(run)
            runs[now, here] = 0
            runs[now, here].ravel()[equal] = run + 1
        return diagonal, low, moves


@functools.lru_cache(maxsize=128)
def _run_weights(longest: int, exponent: float) -> NDArray[np.number]:
    lengths = np.arange(longest + 1, dtype=np.int32)
    return lengths if exponent == 1 else power(lengths, exponent)
