"""What a benchmark runs on: a corpus, or random words at the config's length limits."""

import dataclasses
import functools
import itertools
import json
from pathlib import Path
from typing import Any, Self

import numpy as np

from summjax.base.errors import InputError
from summjax.data.batches import Examples
from summjax.data.config import DataConfig
from summjax.data.corpus import Corpus
from summjax.data.pair_examples import PairExamples
from summjax.data.side_inputs import SideInputs
from summjax.data.store import Pairs
from summjax.data.structures import Structures
from summjax.pretrained.codec import Codec, PlainCodec
from summjax.runs.config import Config
from summjax.runs.run import Run
from summjax.runs.tasks import GENERATE
from summjax.text.conventions import Conventions
from summjax.text.surface import Source
from summjax.text.tokens import spread
from summjax.text.vocabulary import CONTROL_TOKENS, Vocabulary
from summjax.training.finetuning import tokenized_data
from summjax.training.generation import store_for
from summjax.training.tasks import TASKS

_RANDOM_PAIRS = 1024
_RANDOM_ARTICLES = 256
_MOST_SOURCES = 20_000


@dataclasses.dataclass(frozen=True)
class Texts:
    real: Corpus | None
    scratch: Path

    def __str__(self) -> str:
        return "random words" if self.real is None else str(self.real.path)

    @functools.cached_property
    def corpus(self) -> Corpus:
        return self.real or _random_articles(self.scratch)

    def sources(self) -> list[str]:
        """Of the last split that there is."""
        split = self.corpus.find("test") or self.corpus.find("validation") or self.corpus.split("train")
        sources = [each.source for each in itertools.islice(split, _MOST_SOURCES) if each.source.strip()]
        if not sources:
            raise InputError(f"{split}: has no sources")
        return sources


@dataclasses.dataclass(frozen=True)
class Workload:
    examples: Examples | None
    sources: list[str]
    vocabulary: Vocabulary
    conventions: Conventions
    codec: PlainCodec | None = None
    options: dict[str, Any] = dataclasses.field(default_factory=dict)
    """What the summarizer needs for these sources."""

    @classmethod
    def of(cls, config: Config, texts: Texts, trained: Run | None) -> Self:
        if not config.task.summarizes:
            raise InputError("bench times summarizers, not classifiers")
        if config.task is GENERATE:
            if texts.real:
                return cls._of_corpus(texts.real, texts.sources(), config)
            work = cls._random(config.data, trained.vocabulary if trained else None)
            side = config.model.side_inputs
            return work._with_side_inputs(side, config.data, texts.scratch) if side else work
        if trained and isinstance(trained.codec, Codec):  # The model that it started from may be gone.
            data = tokenized_data(texts.corpus, config, trained.codec)
        else:
            data = TASKS[config.task].prepare(texts.corpus, config)
        return cls(data.train, texts.sources(), data.vocabulary, data.conventions, data.codec)

    def source_length(self, config: DataConfig) -> float:
        """The mean number of tokens that the model reads."""
        sample, limit = spread(self.sources), config.max_source_length
        if isinstance(self.codec, Codec):
            return float(np.mean([min(len(ids), limit) for ids in self.codec.source_pieces(sample)]))
        return float(np.mean([len(Source.read(text, self.conventions, limit).words) for text in sample]))

    @classmethod
    def _of_corpus(cls, corpus: Corpus, sources: list[str], config: Config) -> Self:
        if corpus.find("train") is None:
            return cls(None, sources, _full_size([], config.data), Conventions.detect(sources))
        store = store_for(corpus, config)
        vocabulary = _full_size(store.vocabulary(config.data).words, config.data)
        pairs = store.pairs("train")
        assert pairs is not None  # The store refuses a corpus without any.
        return cls(PairExamples(pairs, config.data), sources, vocabulary, store.conventions)

    @classmethod
    def _random(cls, config: DataConfig, vocabulary: Vocabulary | None) -> Self:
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

    def _with_side_inputs(self, side: SideInputs, config: DataConfig, folder: Path) -> Self:
        options, path = side.options_for_random_words(self.sources, folder), folder / "side_inputs"
        arrays = [array for _, array in side.read(self.sources, self.conventions, config, True, **options)]
        Structures.write(path, arrays)
        assert isinstance(self.examples, PairExamples)
        pairs = dataclasses.replace(
            self.examples.pairs, structures=Structures.open(path, arrays[0].shape[1:])
        )
        examples = PairExamples(pairs, config.model_copy(update={"buckets": None}))
        return dataclasses.replace(self, examples=examples, options=options)


def _random_articles(folder: Path) -> Corpus:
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
