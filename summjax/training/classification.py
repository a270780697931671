"""The task of training a pretrained encoder to give a text, or a pair of texts, its label."""

import dataclasses
import logging
from collections.abc import Sequence

import numpy as np
from jaxtyping import PyTree

from summjax.base.errors import InputError
from summjax.data.batches import evenly_spaced
from summjax.data.corpus import Corpus
from summjax.data.labelled_examples import LabelledExamples, LabelledTexts
from summjax.facts.claim_corpus import claim_corpus
from summjax.models.papers.bert import BertConfig
from summjax.pretrained.encoder_checkpoint import open_encoder
from summjax.pretrained.tokenizer import Tokenizer
from summjax.runs.config import Config
from summjax.runs.folder import digest
from summjax.runs.tasks import CLASSIFY
from summjax.text.conventions import Conventions
from summjax.text.vocabulary import Vocabulary, warn_of_unknown
from summjax.training.data import TrainingData
from summjax.training.label_store import LabelStore

logger = logging.getLogger(__name__)

_LEAST_WINDOW = 8  # Special tokens take up to four.
_SAMPLED_TOKENS = 1_000_000
_LABELS_SHOWN = 10


def training_data(corpus: Corpus, config: Config) -> TrainingData:
    assert config.pretrained is not None and isinstance(config.model, BertConfig)
    if config.data.max_source_length < _LEAST_WINDOW:
        raise InputError(f"data.max_source_length must be at least {_LEAST_WINDOW} for a classifier")
    found, window = open_encoder(config.pretrained), CLASSIFY.window(config)
    found = dataclasses.replace(found, model=found.model.model_copy(update={"layers": config.model.layers}))
    if config.claims:
        corpus = Corpus.open(claim_corpus(corpus, config.claims))
    tokenizer = Tokenizer(found.codec.saved_tokenizer, window)
    store = LabelStore.prepare(corpus, tokenizer, f"{digest(found.codec.saved_tokenizer)} {window}")
    own = found.model.labels
    matched = in_order_of(own, store.labels)
    labels = matched or tuple(sorted(store.labels))
    if config.model.labels not in (own, labels):
        raise InputError(f"model.labels come from the data, which has {', '.join(labels)}; leave the key out")

    tokens, texts = store.texts("train", labels)
    _describe("train", texts, store.tallies["train"], labels, window)
    sample = tokens[:_SAMPLED_TOKENS]
    warn_of_unknown(int(np.sum(sample == tokenizer.unknown_id)), len(sample))
    train, validation = LabelledExamples(tokens, texts, config.data.source_buckets), None
    if store.tallies.get("validation", {}).get("kept"):
        tokens, texts = store.texts("validation", labels)
        _describe("validation", texts, store.tallies["validation"], labels, window)
        rows = evenly_spaced(len(texts.lines), config.training.validation_examples)
        validation = LabelledExamples(tokens, texts.subset(rows), shapes=1)

    def first_params() -> PyTree:
        if matched:
            logger.info("Keeping the model's classifier, whose labels match")
            return {"bert": found.read_params()}
        if own:
            logger.warning("The classifier starts afresh: the model's is for %s", ", ".join(own))
        return {"bert": found.with_fresh_head(labels, config.training.seed)}

    return TrainingData(
        Vocabulary([]),
        Conventions(),
        store.digest,
        train,
        validation,
        codec=found.codec,
        first_params=first_params,
        model=config.model.model_copy(update={"labels": labels}),
    )


def in_order_of(head: Sequence[str], labels: Sequence[str]) -> tuple[str, ...]:
    """`labels` in the order of a classifier's own, or none if they are others. LABEL_0 has no name but 0."""

    def plain(label: str) -> str:
        return label.casefold().removeprefix("label_")

    spelled = {plain(label): label for label in labels}
    if sorted(map(plain, head)) != sorted(spelled) or len(spelled) < len(labels):
        return ()
    return tuple(spelled[plain(label)] for label in head)


def _describe(
    name: str, texts: LabelledTexts, tally: dict[str, int], labels: Sequence[str], window: int
) -> None:
    counts = np.bincount(texts.classes, minlength=len(labels))
    commonest = np.argsort(-counts, kind="stable")[:_LABELS_SHOWN]
    logger.info(
        f"{name}: {tally['kept']:,} examples, {tally['pairs']:,} with a second text, "
        f"{tally['skipped']:,} more skipped for an empty source; "
        f"{np.sum(texts.lengths == window):,} reach the limit of {window} tokens; {len(labels):,} labels: "
        + ", ".join(f"{labels[place]} ({counts[place]:,})" for place in commonest)
    )
