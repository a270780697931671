"""CIDEr-D (Vedantam et al. 2015), as pycocoevalcap computes it."""

from collections.abc import Sequence

import numpy as np

from summjax.metrics.bootstrap import Samples
from summjax.metrics.names import ORDERS
from summjax.metrics.texts import Floats, Ints, Texts, Vocabulary, owners, pair_keys, ratio
from summjax.metrics.tokenizers import Tokenizer

_LENGTH_SIGMA = 6


def cider(summaries: Sequence[str], references: Sequence[Sequence[str]], tokenize: Tokenizer) -> Samples:
    count, reference_counts = len(summaries), np.array([len(texts) for texts in references])
    everything = [*summaries, *(text for texts in references for text in texts)]
    texts = Texts.encode(([text] for text in everything), tokenize, Vocabulary())
    examples = np.append(np.arange(count), owners(reference_counts))
    similarity = sum(
        _clipped_cosines(*np.unique(pair_keys(text, ngram), return_counts=True), examples, count)
        for ngram, text in texts.ngrams(len(ORDERS), group_size=len(everything))
    )
    bigrams = np.maximum(texts.lengths - 1, 0)  # The reference code measures length in bigrams.
    penalty = np.exp(-((bigrams - bigrams[examples]) ** 2) / (2 * _LENGTH_SIGMA**2))
    totals = np.bincount(examples[count:], (similarity * penalty)[count:])
    return Samples.of_shares(10 * totals / reference_counts / len(ORDERS))


def _clipped_cosines(keys: Ints, occurrences: Ints, examples: Ints, count: int) -> Floats:
    """Each reference's similarity to its summary, from the distinct (text, n-gram) keys.

    The first `count` texts are the summaries, and their keys come first.
    """
    text, ngram = keys >> 32, keys & (2**32 - 1)
    split = np.searchsorted(text, count)
    if split == 0:
        return np.zeros(len(examples))
    wanted = pair_keys(examples[text[split:]], ngram[split:])
    ranked = np.sort(wanted)
    frequency = np.bincount(ranked[np.diff(ranked, prepend=-1) > 0] & (2**32 - 1), minlength=ngram.max() + 1)
    weights = occurrences * (np.log(count) - np.log(np.maximum(frequency, 1)))[ngram]
    norms = np.sqrt(np.bincount(text, weights**2, len(examples)))
    found = np.minimum(np.searchsorted(keys[:split], wanted), split - 1)
    products = np.minimum(weights[found], weights[split:]) * weights[split:] * (keys[found] == wanted)
    return ratio(np.bincount(text[split:], products, len(examples)), norms * norms[examples])
