"""The task of the models that pick sentences."""

import logging

import numpy as np
from jax.sharding import Mesh
from jaxtyping import PyTree

from summjax.base.search_config import SMALL_BATCH
from summjax.data.batches import evenly_spaced
from summjax.data.corpus import Corpus
from summjax.data.sentence_examples import SentenceExamples
from summjax.models import Model
from summjax.models.selector import Selector, SelectorConfig
from summjax.runs.config import Config
from summjax.runs.run import Run
from summjax.summarizers.neural_extractor import NeuralExtractor
from summjax.training.sentence_store import SentenceStore
from summjax.training.task import Task, TrainingData

logger = logging.getLogger(__name__)


def _prepare(corpus: Corpus, config: Config) -> TrainingData:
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


def _summarizer(run: Run, model: Model, params: PyTree, mesh: Mesh) -> NeuralExtractor:
    assert isinstance(model, Selector)
    return NeuralExtractor(model, params, run.vocabulary, run.config.decoding.batch_size or SMALL_BATCH, mesh)


SELECTION = Task(_prepare, _summarizer)
