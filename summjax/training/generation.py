"""The task of the models that write a summary token by token."""

import logging

from summjax.data.batches import Examples, evenly_spaced
from summjax.data.config import DataConfig
from summjax.data.corpus import Corpus
from summjax.data.pair_examples import PairExamples
from summjax.data.statistics import side_statistics
from summjax.data.store import Pairs, TokenStore
from summjax.runs.config import Config
from summjax.training.data import TrainingData

logger = logging.getLogger(__name__)

_HIGH_UNKNOWN_SHARE = 1 / 3
_SAMPLED_PAIRS = 2000


def store_for(corpus: Corpus, config: Config) -> TokenStore:
    """Its pairs have all that the model reads."""
    side = config.model.side_inputs
    return side.store(corpus, config.data) if side else TokenStore.prepare(corpus, config.data)


def training_data(corpus: Corpus, config: Config) -> TrainingData:
    store = store_for(corpus, config)
    vocabulary = store.vocabulary(config.data)
    examples = pair_examples(store, config, len(vocabulary))
    return TrainingData(vocabulary, store.conventions, store.digest, *examples, store.counts(vocabulary))


def pair_examples(
    store: TokenStore, config: Config, vocabulary_size: int
) -> tuple[Examples, Examples | None]:
    """Those to train on and those to validate with. Logs what the config does to them."""
    pairs, held_out = store.pairs("train"), store.pairs("validation")
    assert pairs is not None  # The store refuses a corpus without any.
    for name, split in (("train", pairs), ("validation", held_out)):
        if split is not None:
            _describe(name, split, store.skipped[name], config.data, vocabulary_size)
    train, validation = PairExamples(pairs, config.data), None
    if len(train) < len(pairs):
        logger.warning(f"train: {len(pairs) - len(train):,} pairs fit none of data.buckets, and are left out")
    if held_out is not None:
        # One shape: more would cost more in compilation than they save.
        shapes = config.data.model_copy(update={"source_buckets": 1, "target_buckets": 1, "buckets": None})
        sample = evenly_spaced(len(held_out), config.training.validation_examples)
        validation = PairExamples(held_out.subset(sample), shapes)
    return train, validation


def _describe(name: str, pairs: Pairs, skipped: int, config: DataConfig, vocabulary_size: int) -> None:
    sources, summaries = side_statistics(pairs, config, vocabulary_size, _SAMPLED_PAIRS).values()
    logger.info(
        f"{name}: {len(pairs):,} pairs, {skipped:,} more skipped for an empty source or summary; "
        f"{sources['cut']:,} sources cut to {sources['limit']} tokens, "
        f"{summaries['cut']:,} summaries to {summaries['limit']}; "
        f"outside the vocabulary of {vocabulary_size:,}: "
        f"{sources['unknown_share']:.1%} of source words, {summaries['unknown_share']:.1%} of summary words"
    )
    if sources["unknown_share"] > _HIGH_UNKNOWN_SHARE:
        logger.warning("%s: many words are unknown; see data.vocabulary_size and data.min_count", name)
