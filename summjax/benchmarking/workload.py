"""What a benchmark runs on: a corpus, or random words at the config's length limits."""

import dataclasses
import itertools
import json
from pathlib import Path
from typing import Self

import numpy as np

from summjax.data.batches import Examples
from summjax.data.config import DataConfig
from summjax.data.corpus import Corpus
from summjax.data.pair_examples import PairExamples
from summjax.data.store import Pairs, TokenStore
from summjax.errors import InputError
from summjax.pretrained.codec import PlainCodec
from summjax.text.conventions import Conventions
from summjax.text.vocabulary import CONTROL_TOKENS, Vocabulary

_RANDOM_PAIRS = 1024
_RANDOM_ARTICLES = 256
_MOST_SOURCES = 20_000


@dataclasses.dataclass(frozen=True)
class Workload:
    examples: Examples | None
    sources: list[str]
    vocabulary: Vocabulary
    conventions: Conventions
    codec: PlainCodec | None = None

    @classmethod
    def of_corpus(cls, corpus: Corpus, config: DataConfig) -> Self:
        """Trains on the training split if there is one, and decodes the last split that there is."""
        sources = sources_of(corpus)
        if corpus.find("train") is None:
            return cls(None, sources, _full_size([], config), Conventions.detect(sources))
        store = TokenStore.prepare(corpus, config)
        vocabulary = _full_size(store.vocabulary(config).words, config)
        pairs = store.pairs("train")
        assert pairs is not None  # The store refuses a corpus without any.
        return cls(PairExamples(pairs, config), sources, vocabulary, store.conventions)

    @classmethod
    def random(cls, config: DataConfig, vocabulary: Vocabulary | None = None) -> Self:
        vocabulary = vocabulary or _full_size([], config)
        lengths = (config.max_source_length, max(config.max_target_length - 1, 1))
        ranks = np.random.default_rng(0).zipf(1.2, (_RANDOM_PAIRS, sum(lengths))) - 1
        ids = (ranks % len(vocabulary.words) + CONTROL_TOKENS).astype(np.int32)
        rows = np.arange(_RANDOM_PAIRS)
        source_lengths, target_lengths = (np.full_like(rows, length) for length in lengths)
        pairs = Pairs(ids.ravel(), rows * sum(lengths), source_lengths, target_lengths, rows + 1)
        sources = [" ".join(map(vocabulary.word, row)) for row in ids[:, : lengths[0]].tolist()]
        return cls(
            PairExamples(pairs, config.model_copy(update={"buckets": None})),
            sources,
            vocabulary,
            Conventions(tokenized=True),
        )


def sources_of(corpus: Corpus) -> list[str]:
    split = corpus.find("test") or corpus.find("validation") or corpus.split("train")
    sources = [record.source for record in itertools.islice(split, _MOST_SOURCES) if record.source.strip()]
    if not sources:
        raise InputError(f"{split}: has no sources")
    return sources


def random_articles(folder: Path) -> Corpus:
    """For the models that need sentences: 30 of 25 random words each, of which three are the summary."""
    ranks = np.random.default_rng(0).zipf(1.2, (_RANDOM_ARTICLES, 30, 25)) % DataConfig().vocabulary_size
    with (folder / "train.jsonl").open("w", encoding="utf-8") as file:
        for article in ranks.tolist():
            sentences = [" ".join(f"word{rank}" for rank in sentence) + " ." for sentence in article]
            print(
                json.dumps({"source": " ".join(sentences), "summary": "\n".join(sentences[::10])}), file=file
            )
    return Corpus.open(folder)


def _full_size(words: list[str], config: DataConfig) -> Vocabulary:
    """A corpus with few words must not make the measured model smaller than its config."""
    missing = config.vocabulary_size - CONTROL_TOKENS - len(words)
    return Vocabulary([*words, *(f"word_{number}" for number in range(missing))])
