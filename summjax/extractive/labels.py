"""Greedy ROUGE labels (Nallapati et al. 2017): the sentences that best match a written summary."""

import itertools
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from summjax.extractive.budget import DEFAULT_SENTENCES
from summjax.extractive.document import stem
from summjax.metrics.texts import Floats, Ints, owners
from summjax.metrics.tokenizers import unicode_words

_TIE = 1e-12


class Labels(NamedTuple):
    picks: list[int]
    """In the order of selection. Empty if no sentence shares a word with the summary."""
    gains: Floats  # [pick, sentence, 2]
    """What each sentence would add to the ROUGE-1 and ROUGE-2 F1 of the earlier picks; 0 for those.

    The first row is thus each sentence's own score, from 0 to 1.
    """


def greedy_labels(
    sentences: Sequence[str], references: str | Sequence[str], cap: int = DEFAULT_SENTENCES
) -> Labels:
    """Adds the sentence that most raises ROUGE-1 F1 + ROUGE-2 F1, until none does or there are `cap`.

    The scores are those of `summjax.score` for the picks in document order, averaged over `references`.
    """
    if not sentences:
        return Labels([], np.zeros((0, 0, 2)))
    stems = [list(map(stem, unicode_words(sentence))) for sentence in sentences]
    matches = [_Match(stems, text) for text in ([references] if isinstance(references, str) else references)]
    picks: list[int] = []
    gains, reached = [], np.zeros(2)
    while len(picks) < cap:
        f1 = np.mean([match.f1_with_each(picks) for match in matches], axis=0)
        f1[:, picks] = reached[:, None]
        totals = f1[0] + f1[1]
        best = int((totals >= totals.max() - _TIE).argmax())
        if totals[best] <= reached.sum() + _TIE:
            break
        gains.append(f1.T - reached)
        picks.append(best)
        reached = f1[:, best]
    return Labels(picks, np.reshape(gains, (len(picks), len(sentences), 2)))


class _Match:
    """How often each sentence has each word and pair of one reference. Column 0 counts all the others."""

    def __init__(self, sentences: list[list[str]], reference: str) -> None:
        wanted = list(map(stem, unicode_words(reference)))
        numbers = {word: number for number, word in enumerate(dict.fromkeys(wanted), start=1)}
        self.width, self.reference_length = len(numbers) + 1, len(wanted)
        target = np.array([numbers[word] for word in wanted], np.int64)
        self.wanted_words = np.bincount(target, minlength=self.width)
        self.pair_keys, self.wanted_pairs = np.unique(
            np.concatenate([[-1], target[:-1] * self.width + target[1:]]), return_counts=True
        )
        self.wanted_pairs[0] = 0

        self.lengths = np.array([len(words) for words in sentences])
        flat = map(numbers.get, itertools.chain.from_iterable(sentences), itertools.repeat(0))
        words, rows = np.fromiter(flat, np.int64, self.lengths.sum()), owners(self.lengths)
        pairs = self._pair(words[:-1], words[1:]) * (rows[:-1] == rows[1:])
        self.words = self._table(rows, words, self.width)
        self.pairs = self._table(rows[1:], pairs, len(self.pair_keys))
        ends, padded = np.cumsum(self.lengths), np.append(words, 0)
        # One more entry stands for no sentence.
        self.first, self.last = np.append(padded[ends - self.lengths], 0), np.append(padded[ends - 1], 0)

    def f1_with_each(self, picks: list[int]) -> Floats:
        """ROUGE-1 and ROUGE-2 of `picks` with one more sentence, for each sentence."""
        words, pairs, lengths = self.words, self.pairs, self.lengths
        if picks:
            words, pairs = words + words[picks].sum(axis=0), pairs + pairs[picks].sum(axis=0)
            lengths = lengths + lengths[picks].sum()
            self._add_seams(pairs, sorted(picks))
        hits = [np.minimum(words, self.wanted_words).sum(1), np.minimum(pairs, self.wanted_pairs).sum(1)]
        sizes = lengths + self.reference_length
        return 2 * np.array(hits) / np.maximum([sizes, sizes - 2], 1)

    def _add_seams(self, pairs: Ints, picks: list[int]) -> None:
        """ROUGE also counts the pair of words where one sentence meets the next."""
        each, chain = np.arange(len(pairs)), np.array([-1, *picks, -1])
        seams = self._pair(self.last[chain[:-1]], self.first[chain[1:]])
        pairs += np.bincount(seams, minlength=pairs.shape[1])
        rows = each[self.lengths > 0]
        gap = np.searchsorted(picks, rows)
        pairs[rows, seams[gap]] -= 1
        pairs[rows, self._pair(self.last[chain[gap]], self.first[rows])] += 1
        pairs[rows, self._pair(self.last[rows], self.first[chain[gap + 1]])] += 1

    def _pair(self, first: Ints, second: Ints) -> Ints:
        keys = first * self.width + second
        columns = self.pair_keys.searchsorted(keys, side="right") - 1
        return columns * (self.pair_keys[columns] == keys)

    def _table(self, rows: Ints, columns: Ints, width: int) -> Ints:
        return np.bincount(rows * width + columns, minlength=len(self.lengths) * width).reshape(-1, width)
