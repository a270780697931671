"""How much summaries copy from their sources and repeat themselves, and how long they are."""

import collections
from collections.abc import Iterator, Sequence

import numpy as np

from summjax.metrics.bootstrap import Samples
from summjax.metrics.names import ORDERS
from summjax.metrics.texts import Floats, Texts, group_batches
from summjax.metrics.tokenizers import unicode_words
from summjax.text.vocabulary import Numbering

_GROUP_SIZE = 3  # A summary, a reference and their source.


def copying(
    summaries: Sequence[str], references: Sequence[str], sources: Sequence[str]
) -> dict[str, tuple[Samples, Samples]]:
    """Each measure for the summaries and, to compare with, for the references."""
    numbering, parts = Numbering(), collections.defaultdict(list)
    for batch in group_batches(list(zip(summaries, references, sources, strict=True))):
        texts = Texts.encode(([text] for group in batch for text in group), unicode_words, numbering)
        for name, values in _measure(texts):
            parts[name].append(values)
    measures = {}
    for name, batches in parts.items():
        ours, theirs = (Samples.of_defined(row, 1 if name == "length" else 100) for row in np.hstack(batches))
        measures[name] = ours, theirs
    return measures


def _measure(texts: Texts) -> Iterator[tuple[str, Floats]]:
    """Arrays of [summary or reference, example], with NaN for a text that has no n-gram."""
    lengths = texts.lengths.reshape(-1, _GROUP_SIZE).T[:2]
    yield "length", lengths.astype(float)
    for n, (counts, groups, _) in zip(ORDERS, texts.count_ngrams(len(ORDERS), _GROUP_SIZE), strict=True):
        written = np.flatnonzero(counts[:, 0] | counts[:, 1])
        own, in_source = counts.T[:2, written], counts[written, 2] > 0
        distinct, novel, copied = (
            np.stack([np.bincount(groups[written], row, lengths.shape[1]) for row in values])
            for values in (own > 0, (own > 0) & ~in_source, own * in_source)
        )
        total = np.where(lengths >= n, lengths - n + 1, np.nan)
        yield f"novel{n}", novel / np.where(distinct, distinct, np.nan)
        yield f"repeated{n}", 1 - distinct / total
        if n == 1:
            yield "copied", copied / total
