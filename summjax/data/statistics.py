"""A corpus in numbers: how long its texts are, and what a config's limits and vocabulary do to them."""

from typing import Any

import numpy as np

from summjax.data.batches import evenly_spaced
from summjax.data.config import DataConfig
from summjax.data.corpus import SPLITS, Corpus, Split
from summjax.data.source_hashes import split_hashes
from summjax.data.store import Pairs, TokenStore, detect_conventions, in_bulk
from summjax.text.conventions import Conventions
from summjax.text.vocabulary import Vocabulary

_SAMPLED_PAIRS = 100_000


def corpus_statistics(corpus: Corpus, config: DataConfig) -> dict[str, Any]:
    """A split's `overlap` counts its examples whose source stands in each earlier split too.

    Without a training split there is no vocabulary, and so no OOV rate.
    """
    splits = list(filter(None, map(corpus.find, SPLITS))) or [corpus.split("train")]
    store = TokenStore.prepare(corpus, config) if splits[0].name == "train" else None
    vocabulary = store.vocabulary(config) if store else Vocabulary([])
    conventions = store.conventions if store else detect_conventions(splits[0], config)
    size = len(vocabulary) if store else None
    described, hashes = {}, dict[str, np.ndarray]()
    for split in splits:
        own = split_hashes(split)
        if store and split.name in store.skipped:
            pairs, skipped = store.pairs(split.name), store.skipped[split.name]
        else:
            pairs, skipped = _tokenized(split, conventions, vocabulary)
        overlap = {name: int(np.isin(own, other).sum()) for name, other in hashes.items()}
        hashes[split.name] = own
        counts = {"examples": len(own), "pairs": len(pairs or ()), "skipped": skipped, "overlap": overlap}
        described[split.name] = counts | (side_statistics(pairs, config, size) if pairs else {})
    return {
        "conventions": conventions.names,
        "vocabulary_size": size,
        "splits": described,
    }


def side_statistics(
    pairs: Pairs, config: DataConfig, vocabulary_size: int | None, sampled: int = _SAMPLED_PAIRS
) -> dict[str, dict[str, Any]]:
    """Of the sources and of the summaries, in tokens. Unknown ones are counted in `sampled` pairs."""
    rows = evenly_spaced(len(pairs), sampled)

    def unknown_share(starts: np.ndarray, lengths: np.ndarray, size: int) -> float:
        texts = (pairs.tokens[start : start + length] for start, length in zip(starts, lengths, strict=True))
        return sum(int(np.count_nonzero(text >= size)) for text in texts) / max(int(lengths.sum()), 1)

    def side(starts: np.ndarray, lengths: np.ndarray, limit: int) -> dict[str, Any]:
        median, p95, longest = np.percentile(lengths, (50, 95, 100), method="inverted_cdf").tolist()
        return {
            "mean": float(lengths.mean()),
            "median": median,
            "p95": p95,
            "longest": longest,
            "limit": limit,
            "cut": int(np.sum(lengths > limit)),
            "unknown_share": vocabulary_size and unknown_share(starts[rows], lengths[rows], vocabulary_size),
        }

    return {
        "source": side(pairs.starts, pairs.source_lengths, config.max_source_length),
        "summary": side(pairs.starts + pairs.source_lengths, pairs.target_lengths, config.max_target_length),
    }


def _tokenized(split: Split, conventions: Conventions, vocabulary: Vocabulary) -> tuple[Pairs, int]:
    """The pairs of a split that no store holds, and how many were skipped."""
    from summjax.text.encoder import Encoder  # Imports Arrow, which training from a store doesn't need.

    encoder = Encoder(conventions)
    parts = [(*encoder.encode(texts), lines, [empty]) for texts, lines, empty in in_bulk(split)]
    numbers, lengths, lines, skipped = map(np.concatenate, zip(*parts, strict=True))
    ids = np.array(vocabulary.encode(list(encoder.numbering.forms)), np.int32)
    starts = np.cumsum(lengths) - lengths
    return Pairs(ids[numbers], starts[::2], lengths[::2], lengths[1::2], lines), int(skipped.sum())
