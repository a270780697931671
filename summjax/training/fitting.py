"""Runs of the learners that are fitted in one pass, with no JAX and no checkpoints."""

import dataclasses
import time
from pathlib import Path
from typing import Any

from summjax.base.errors import InputError
from summjax.data.corpus import Corpus
from summjax.data.source_hashes import split_hashes
from summjax.devices import hosts
from summjax.runs.folder import (
    WEIGHTS,
    DataIdentity,
    Files,
    Manifest,
    folder_files,
    weights_file,
    write_files,
)
from summjax.runs.learner_config import LearnerConfig
from summjax.runs.sources import sources_file
from summjax.runs.stored import Stored
from summjax.training.changes import differences, earlier_run, refuse_changes
from summjax.training.lock import exclusive


def fit_run(config: LearnerConfig, corpus: Corpus, folder: Path, files: Files) -> dict[str, Any]:
    with exclusive(folder):
        return hosts.on_primary(lambda: _fit(config, corpus, folder, files), "fitting", lengthy=True)


def _fit(config: LearnerConfig, corpus: Corpus, folder: Path, files: Files) -> dict[str, Any]:
    started, split = time.monotonic(), corpus.split("train")
    data = DataIdentity(str(corpus.path), 0, split.fingerprint()[:16])
    if earlier := earlier_run(folder):
        _check_refits(earlier, config, data)
    arrays, documents = config.model.fit(split)
    sources = sources_file(split_hashes(split))
    others = {**sources, **files, WEIGHTS: weights_file(arrays)}
    write_files(folder, folder_files(Manifest(dataclasses.replace(data, pairs=documents)), config, others))
    return {
        "steps": 1,
        "examples": documents,
        "examples_per_second": documents / (time.monotonic() - started),
        "validation_loss": None,
        "best_step": None,
        "stopped_by": "steps",
        "parameters": sum(array.size for array in arrays.values()),
    }


def _check_refits(earlier: Stored, config: LearnerConfig, data: DataIdentity) -> None:
    if earlier.is_neural:
        raise InputError(f"{earlier.folder}: holds a {earlier.config.model_name} model; name a new run")
    if (earlier.folder / WEIGHTS).exists():  # Or it was killed before it had any.
        changes = differences(LearnerConfig.parse(*earlier.config), config)
        refuse_changes(earlier, list(changes.values()), data)
