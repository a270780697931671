"""From a config, a corpus and a folder to a finished run."""

import logging
import time
from pathlib import Path
from typing import Any

import numpy as np

from summjax.data.config import DataConfig
from summjax.data.corpus import Corpus
from summjax.data.store import Pairs, TokenStore
from summjax.mesh import device_mesh
from summjax.training.checkpoints import Checkpoints
from summjax.training.config import Config
from summjax.training.loop import Trainer
from summjax.training.meter import Budget
from summjax.training.run import DataIdentity, Run, check_usable_as_run, exclusive
from summjax.training.validation import Validator

logger = logging.getLogger(__name__)

_HIGH_UNKNOWN_SHARE = 1 / 3
_SAMPLED_PAIRS = 2000


def train_run(
    config: Config,
    corpus: Corpus,
    folder: Path,
    steps: int | None,
    minutes: float | None,
    devices: int | None,
) -> dict[str, Any]:
    """Nothing in `folder` changes until the config, the data and any earlier run have all been checked."""
    budget = Budget(steps or config.training.steps, time.monotonic(), minutes and 60 * minutes)
    folder = folder.absolute()
    check_usable_as_run(folder)
    store = TokenStore.prepare(corpus, config.data)
    pairs, held_out = store.pairs("train"), store.pairs("validation")
    assert pairs is not None  # The store refuses a corpus without any.
    identity = DataIdentity(str(corpus.path), len(pairs), store.digest)
    run = Run(folder, config, store.vocabulary(config.data), store.conventions, identity)

    with exclusive(folder):
        mesh, checkpoints = device_mesh(devices), Checkpoints(folder)
        if checkpoints.steps():
            run.check_continues(Run.open(folder))
        found = [name.replace("_", " ") for name, holds in vars(store.conventions).items() if holds]
        logger.info("Conventions of the text: %s", ", ".join(found) or "raw, cased")
        for name, split in (("train", pairs), ("validation", held_out)):
            if split is not None:
                _describe(name, split, store.skipped[name], config.data, len(run.vocabulary))
        if held_out is None:
            logger.warning(
                "%s has no validation pairs: the latest checkpoint will stand for the best", corpus.path
            )
        validator = None if held_out is None else Validator(run, held_out, corpus.split("validation"), mesh)
        return Trainer(run, pairs, validator, checkpoints, mesh, budget).train()


def _describe(name: str, pairs: Pairs, skipped: int, config: DataConfig, vocabulary_size: int) -> None:
    sample = pairs.subset(np.arange(0, len(pairs), max(len(pairs) // _SAMPLED_PAIRS, 1)))

    def unknown_share(starts: np.ndarray, lengths: np.ndarray) -> float:
        words = [pairs.tokens[start : start + length] for start, length in zip(starts, lengths, strict=True)]
        return float(np.mean(np.concatenate(words) >= vocabulary_size))

    in_sources = unknown_share(sample.starts, sample.source_lengths)
    in_summaries = unknown_share(sample.starts + sample.source_lengths, sample.target_lengths)
    source_limit, target_limit = config.max_source_length, config.max_target_length
    logger.info(
        f"{name}: {len(pairs):,} pairs, {skipped:,} more skipped for an empty source or summary; "
        f"{np.sum(pairs.source_lengths > source_limit):,} sources cut to {source_limit} tokens, "
        f"{np.sum(pairs.target_lengths > target_limit):,} summaries to {target_limit}; "
        f"outside the vocabulary of {vocabulary_size:,}: "
        f"{in_sources:.1%} of source words, {in_summaries:.1%} of summary words"
    )
    if in_sources > _HIGH_UNKNOWN_SHARE:
        logger.warning("%s: many words are unknown; see data.vocabulary_size and data.min_count", name)
