"""Runs of the learners that are fitted in one pass, with no JAX and no checkpoints."""

import dataclasses
import time
from pathlib import Path
from typing import Any

from pydantic import SerializeAsAny, field_validator

from summjax.base.errors import InputError
from summjax.base.settings import Settings
from summjax.data.corpus import Corpus
from summjax.devices import hosts
from summjax.extractive.learners import LEARNERS, Learner
from summjax.runs.config_files import ConfigValues
from summjax.runs.folder import (
    WEIGHTS,
    DataIdentity,
    Manifest,
    check_usable_as_run,
    differences,
    digest,
    folder_files,
    is_run,
    refuse_changes,
    stored_config,
    weights_file,
    write_files,
)
from summjax.training.lock import exclusive


class LearnerRecipe(Settings):
    model: SerializeAsAny[Learner]

    @field_validator("model", mode="before")
    @classmethod
    def _learner_by_name(cls, values: Any) -> Any:
        return LEARNERS[values["name"]].model_validate(values)


def fit_run(config: ConfigValues, corpus: Corpus, folder: Path) -> dict[str, Any]:
    recipe = LearnerRecipe.parse(*config)
    check_usable_as_run(folder)
    with exclusive(folder):
        return hosts.on_first(lambda: _fit(recipe, corpus, folder), "fitting", lengthy=True)


def _fit(recipe: LearnerRecipe, corpus: Corpus, folder: Path) -> dict[str, Any]:
    started, split = time.monotonic(), corpus.split("train")
    data = DataIdentity(str(corpus.path), 0, split.fingerprint()[:16])
    if is_run(folder) and not _was_cut_short(folder):
        before, earlier = stored_config(folder), Manifest.read(folder).data
        if before.model_name not in LEARNERS:
            raise InputError(f"{folder}: holds a {before.model_name} model; name a new run")
        refuse_changes(
            folder, list(differences(LearnerRecipe.parse(*before), recipe).values()), earlier, data
        )
    arrays, documents = recipe.model.fit(split)
    weights = weights_file(arrays)
    manifest = Manifest(dataclasses.replace(data, pairs=documents), weights_digest=digest(weights))
    write_files(folder, folder_files(manifest, recipe, {WEIGHTS: weights}))
    return {
        "steps": 1,
        "examples": documents,
        "examples_per_second": documents / (time.monotonic() - started),
        "validation_loss": None,
        "best_step": None,
        "stopped_by": "steps",
        "parameters": sum(array.size for array in arrays.values()),
    }


def _was_cut_short(folder: Path) -> bool:
    return Manifest.read(folder).weights_digest is not None and not (folder / WEIGHTS).exists()
