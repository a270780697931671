"""Ordered pairs of words with a gap between them, for ROUGE-S (Lin 2004, section 5).

A text of n words has about n²/2 of them, so they are counted without ever being listed.
"""

import numpy as np

from summjax.metrics.texts import Floats, Ints, NgramCounts, Texts, owners, places, starts


def skip_bigram_totals(lengths: Ints, gap: int | None) -> Ints:
    reach = np.clip(lengths - 1, 0, None if gap is None else gap + 1)
    return reach * lengths - reach * (reach + 1) // 2


def skip_bigram_hits(texts: Texts, words: NgramCounts, gap: int | None) -> Floats:
    """The clipped number of skip-bigrams that each pair of texts shares.

    Round k takes each pair's k-th shared word. A running count tells how many of its occurrences lie within
    reach before every token; summed by the token's word, those are the counts of all skip-bigrams it begins.
    """
    pair_count = len(texts.lengths) // 2
    is_shared = words.counts.min(axis=1) > 0
    shared_words = np.bincount(words.groups[is_shared], minlength=pair_count)
    rank_of_word = np.cumsum(is_shared) - 1 - starts(shared_words)[words.groups]

    positions = np.flatnonzero(is_shared[words.rows])
    text, rank = texts.text_of_token[positions], rank_of_word[words.rows[positions]]
    earliest = starts(texts.lengths)[text]
    if gap is not None:
        earliest = np.maximum(earliest, positions - gap - 1)
    in_reach = np.arange(len(positions)) - np.searchsorted(positions, earliest)

    # With the pairs that share most words first, every round works on a prefix of the arrays.
    pairs = np.argsort(-shared_words)
    token_counts = np.bincount(text // 2, minlength=pair_count)
    sizes, word_counts = token_counts[pairs], shared_words[pairs]
    order = np.repeat(starts(token_counts)[pairs], sizes) + places(sizes)
    rank, window_start = rank[order], np.arange(len(order)) - in_reach[order]
    slot = 2 * (np.repeat(starts(word_counts), sizes) + rank) + text[order] % 2

    hits, seen = np.zeros(word_counts.sum()), np.zeros(len(order) + 1, np.int32)
    for k in range(word_counts[0]):
        active = np.count_nonzero(word_counts > k)
        end, word_end = sizes[:active].sum(), word_counts[:active].sum()
        np.cumsum(rank[:end] == k, dtype=np.int32, out=seen[1 : end + 1])
        counts = np.bincount(slot[:end], seen[:end] - seen.take(window_start[:end]), 2 * word_end)
        hits[:word_end] += np.minimum(counts[::2], counts[1::2])
    return np.bincount(pairs[owners(word_counts)], hits, pair_count).astype(float)
