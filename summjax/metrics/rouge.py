"""ROUGE (Lin 2004) for each example, as the Perl script 1.5.5 or the rouge-score package computes it."""

import functools
import re
from collections.abc import Sequence

import numpy as np

from summjax.metrics import lcs
from summjax.metrics.bootstrap import Samples, round_like_perl
from summjax.metrics.names import ROUGE_W_EXPONENT
from summjax.metrics.protocols import Protocol
from summjax.metrics.skip_bigrams import skip_bigram_hits, skip_bigram_totals
from summjax.metrics.stemming import rouge_stemmer
from summjax.metrics.texts import Floats, Ints, Texts, group_batches, owners, pair_keys, places, ratio, starts
from summjax.metrics.tokenizers import TOKENIZERS
from summjax.text.vocabulary import Numbering

_AFTER_CHINESE_STOP = re.compile("(?<=[。！？])")


def rouge(
    summaries: Sequence[str], references: Sequence[Sequence[str]], names: Sequence[str], protocol: Protocol
) -> dict[str, dict[str, Samples]]:
    pairs = [(summary, text) for summary, texts in zip(summaries, references, strict=True) for text in texts]
    numbering = Numbering(rouge_stemmer(protocol.stemmer))
    longest = max(int(name[-1]) if name[:-1] == "rouge" and name[-1].isdigit() else 1 for name in names)
    tallies: dict[str, list[Floats]] = {name: [] for name in names}
    for some_pairs in group_batches(pairs):
        batch = _Pairs([text for pair in some_pairs for text in pair], protocol, numbering, longest)
        for name in names:
            tallies[name].append(batch.tally(name.removeprefix("rouge")))
    reference_counts = np.array([len(texts) for texts in references])
    return {
        name: _scores(name, np.hstack(parts), reference_counts, protocol) for name, parts in tallies.items()
    }


class _Pairs:
    """Texts that alternate between a summary and one of its references."""

    def __init__(self, texts: list[str], protocol: Protocol, numbering: Numbering, longest: int) -> None:
        def encode(*, for_subsequences: bool) -> Texts:
            split = (sentences(text, protocol, for_subsequences=for_subsequences) for text in texts)
            return Texts.encode(split, TOKENIZERS[protocol.tokenizer], numbering)

        self.texts = encode(for_subsequences=False)
        self.subsequence_texts = encode(for_subsequences=True) if protocol.max_bytes else self.texts
        self.ngrams = list(self.texts.count_ngrams(longest, group_size=2))
        self.words = self.ngrams[0]
        self.follows_perl = protocol.follows_perl
        self.single_sentences = not protocol.max_bytes and self.texts.sentence_counts.max() <= 1
        self.skip_bigram_hits = functools.cache(functools.partial(skip_bigram_hits, self.texts, self.words))

    def tally(self, kind: str) -> Floats:
        """Three rows with a column for each pair: hits, the summary's size and the reference's size."""
        if kind.isdigit():
            ngrams = self.ngrams[int(kind) - 1]
            hits = self._clipped(ngrams.counts, ngrams.groups)
            sizes = np.maximum(self.texts.lengths - int(kind) + 1, 0)
        elif kind.startswith("S"):
            hits, sizes = self._skip_bigrams(kind)
        elif kind.startswith("L") and (self.single_sentences or (kind == "L" and not self.follows_perl)):
            hits, sizes = lcs.whole_text_hits(self.texts).astype(float), self.texts.lengths
        else:
            return self._subsequences(ROUGE_W_EXPONENT if kind == "W" else 1)
        return np.stack([hits, sizes[::2], sizes[1::2]])

    def _clipped(self, counts: Ints, pairs: Ints) -> Floats:
        return np.bincount(pairs, counts.min(axis=1), len(self.texts.lengths) // 2).astype(float)

    def _skip_bigrams(self, kind: str) -> tuple[Floats, Ints]:
        digits, lengths = kind.lstrip("SU"), self.texts.lengths
        gap = int(digits) if digits else None
        hits, sizes = self.skip_bigram_hits(gap), skip_bigram_totals(lengths, gap)
        if not kind.startswith("SU"):
            return hits, sizes
        # The script adds the unigram of every token but the last.
        counts, filled = self.words.counts.copy(order="K"), np.flatnonzero(lengths)
        counts[self.words.rows[np.cumsum(lengths)[filled] - 1], filled % 2] -= 1
        return hits + self._clipped(counts, self.words.groups), sizes + np.maximum(lengths - 1, 0)

    def _subsequences(self, exponent: float) -> Floats:
        texts = self.subsequence_texts
        marks = lcs.union_marks(texts, exponent)
        counted = self._within_word_counts(np.flatnonzero(marks))
        sizes = np.bincount(texts.text_of_sentence, lcs.power(texts.sentence_lengths, exponent))
        if exponent == 1:
            hits = np.bincount(texts.text_of_token[counted] // 2, minlength=len(sizes) // 2).astype(float)
        else:
            hits = lcs.weighted_runs(texts, marks, counted, exponent)
        return np.stack([hits, self.texts.lengths[::2], sizes[1::2]])

    def _within_word_counts(self, marked: Ints) -> Ints:
        """Drops the marks of a word that come after either text has run out of it."""
        if self.subsequence_texts is self.texts:
            rows = self.words.rows[marked]
        else:
            known = np.unique(pair_keys(self.texts.text_of_token // 2, self.texts.tokens))
            texts = self.subsequence_texts
            keys = pair_keys(texts.text_of_token[marked] // 2, texts.tokens[marked])
            is_known = np.isin(keys, known)
            marked, rows = marked[is_known], np.searchsorted(known, keys[is_known])
        order = np.argsort(rows, kind="stable")
        counts = places(np.bincount(rows)) < self.words.counts.min(axis=1)[rows[order]]
        return np.sort(marked[order[counts]])


def _scores(name: str, tally: Floats, reference_counts: Ints, protocol: Protocol) -> dict[str, Samples]:
    """Turns the tallies of pairs into the scores of examples."""
    rounded = round_like_perl if protocol.follows_perl else np.asarray
    exponent = ROUGE_W_EXPONENT if name == "rougeW" else 1

    def scores_of(
        hits: Floats, summary_size: Floats, reference_size: Floats
    ) -> tuple[Floats, Floats, Floats]:
        precision = rounded(lcs.power(ratio(hits, summary_size), 1 / exponent))
        recall = rounded(lcs.power(ratio(hits, reference_size), 1 / exponent))
        return precision, recall, rounded(ratio(2 * precision * recall, precision + recall))

    examples = owners(reference_counts)
    # For ROUGE-W this weights the reference a second time, as the script does.
    weighted = np.stack([tally[0], lcs.power(tally[1], exponent), lcs.power(tally[2], exponent)])
    if protocol.best_reference:
        _, recall, f1 = scores_of(*weighted)
        if name.startswith(("rougeL", "rougeW")):  # The script ranks these before rounding and weighting.
            recall = lcs.power(ratio(tally[0], tally[2]), 1 / exponent)
        merit = recall if protocol.follows_perl else f1
        totals = weighted[:, np.lexsort((-merit, examples))[starts(reference_counts)]]
    else:
        totals = np.stack([np.bincount(examples, row) for row in weighted])
    return dict(zip(("precision", "recall", "f1"), map(Samples.of_shares, scores_of(*totals)), strict=True))


def sentences(text: str, protocol: Protocol, *, for_subsequences: bool = False) -> list[str]:
    """Those that ROUGE sees of a text, after the protocol's limit on length."""
    if protocol.tokenizer == "characters":
        text = _AFTER_CHINESE_STOP.sub("\n", text)
    lines = text.split("\n")
    if protocol.max_bytes:
        return _first_bytes(lines, protocol.max_bytes, each_alone=for_subsequences)
    if protocol.max_words:
        return _first_words(lines, protocol.max_words)
    return lines


def _first_bytes(lines: list[str], limit: int, *, each_alone: bool) -> list[str]:
    """For ROUGE-L and W the script doesn't add up the lengths, but holds `each_alone` against the limit."""
    for number, line in enumerate(lines):
        encoded = line.encode(errors="replace")
        if len(encoded) >= limit:
            return [*lines[:number], encoded[:limit].decode(errors="ignore")]
        if not each_alone:
            limit -= len(encoded)
    return lines


def _first_words(lines: list[str], limit: int) -> list[str]:
    for number, line in enumerate(lines):
        encoded = line.encode(errors="replace")
        words = encoded.split()
        if words and encoded[:1].isspace():
            words.insert(0, b"")  # Perl's split counts an empty word before leading space.
        if len(words) >= limit:
            return [*lines[:number], b" ".join(words[:limit]).decode()]
        limit -= len(words)
    return lines
