"""The task of the models that pick sentences."""

import dataclasses
import logging

import numpy as np

from summjax.data.batches import evenly_spaced
from summjax.data.corpus import Corpus
from summjax.data.sentence_examples import SentenceExamples
from summjax.models.selector import SelectorConfig
from summjax.runs.config import Config
from summjax.text.vocabulary import CONTROL_TOKENS, UNKNOWN, Vocabulary
from summjax.training.data import TrainingData
from summjax.training.sentence_store import SentenceStore

logger = logging.getLogger(__name__)


def training_data(corpus: Corpus, config: Config) -> TrainingData:
    model = config.model
    assert isinstance(model, SelectorConfig)
    store = SentenceStore.prepare(corpus, model.max_sentences)
    for name, tally in store.tallies.items():
        logger.info(
            f"{name}: {tally['kept']:,} documents, {tally['skipped']:,} more skipped for sharing no word "
            f"with a summary; {tally['cut']:,} cut to {model.max_sentences} sentences"
        )
    labelled, held_out, validation = store.labelled("train"), store.labelled("validation"), None
    assert labelled is not None  # The store refuses a corpus without any.
    rows = np.arange(len(labelled.lines))
    train = SentenceExamples(labelled, rows, model.max_words, config.data.source_buckets)
    if held_out is not None:
        sample = evenly_spaced(len(held_out.lines), config.training.validation_examples)
        validation = SentenceExamples(held_out, sample, model.max_words, shapes=1)
    return TrainingData(store.vocabulary(config.data), store.conventions, store.digest, train, validation)


def in_vocabulary(data: TrainingData, vocabulary: Vocabulary) -> TrainingData:
    """A run keeps its words' ids, although another sentence splitter may rank the words differently."""
    ids = [*range(CONTROL_TOKENS), *(vocabulary.ids.get(word, UNKNOWN) for word in data.vocabulary.words)]
    for examples in (data.train, data.validation):
        if isinstance(examples, SentenceExamples):
            examples.ids = np.array([*ids, UNKNOWN], np.int32)
    return dataclasses.replace(data, vocabulary=vocabulary)
