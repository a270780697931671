"""From a config, a corpus and a folder to a finished run."""

import dataclasses
import errno
import logging
import time
from pathlib import Path
from typing import Any

import jax
from jax.sharding import Mesh

from summjax.base.errors import InputError
from summjax.data.corpus import Corpus
from summjax.data.source_hashes import split_hashes
from summjax.devices import hosts
from summjax.devices.mesh import device_mesh
from summjax.runs.checkpoints import Checkpoints
from summjax.runs.config import Config
from summjax.runs.folder import DataIdentity, Files
from summjax.runs.migrations import is_resplit
from summjax.runs.run import Run
from summjax.runs.sources import sources_file
from summjax.runs.stored import Stored
from summjax.runs.tasks import SELECT
from summjax.training.changes import differences, earlier_run, refuse_changes, same_pretrained
from summjax.training.data import TrainingData
from summjax.training.lock import exclusive
from summjax.training.loop import Trainer
from summjax.training.selection import in_vocabulary
from summjax.training.stopping import Budget, Interrupts
from summjax.training.tasks import TASKS
from summjax.training.validation import Validator

logger = logging.getLogger(__name__)

_FIXED_KEYS = {"data.tokens", "data.vocabulary_size", "data.min_count", "data.lowercase", "optimizer.name"}


def train_run(
    config: Config,
    corpus: Corpus,
    folder: Path,
    files: Files,
    steps: int | None,
    minutes: float | None,
    devices: int | None,
) -> dict[str, Any]:
    """Nothing in `folder` changes until the config, the data and any earlier run have all been checked."""
    budget = Budget(steps or config.training.steps, time.monotonic(), minutes and 60 * minutes)
    hosts.require_same({"config": config.model_dump(mode="json"), "limits": [budget.steps, minutes]})
    mesh = device_mesh(devices, config.mesh.model)
    hosts.require_same({"number of devices": jax.local_device_count()})  # Orbax can't save otherwise.
    if (found := earlier_run(folder)) and found.manifest.weights_digest:
        raise InputError(f"{folder}: holds a finished model, which has no state to train on; name a new run")
    data = TASKS[config.task].prepare(corpus, config)
    hosts.require_same({"data": data.digest})
    config = config.model_copy(update={"model": data.model or config.model})
    identity = DataIdentity(str(corpus.path), len(data.train), data.digest)
    run = Run(folder, config, data.vocabulary, data.conventions, identity, data.codec)

    try:
        with hosts.quiet_collectives(), Interrupts() as interrupts, exclusive(folder) as check_lock:
            saved_steps = hosts.on_primary(Checkpoints(folder).steps, "listing the checkpoints")
            if saved_steps:
                check_continues(earlier := Stored.at(folder), run)
                if config.task is SELECT:
                    data = in_vocabulary(data, earlier.run().vocabulary)
                    run = dataclasses.replace(run, vocabulary=data.vocabulary)
            conventions = ", ".join(data.conventions.names).replace("_", " ")
            logger.info("Conventions of the text: %s", conventions or "raw, cased")
            trainer = Trainer(run, data, _validator(run, data, corpus, mesh), saved_steps, mesh, budget)
            return trainer.train(interrupts, check_lock, lambda: {**_sources(run, corpus), **files})
    except OSError as error:
        if error.errno not in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            raise
        raise InputError(
            f"{error.filename or folder}: {error.strerror}; earlier checkpoints are intact"
        ) from error


def check_continues(earlier: Stored, run: Run) -> None:
    """Refuses changes that would make the earlier weights mean something else, and logs the rest."""
    before = Config.parse(*earlier.config)
    changed, model = differences(before, run.config), before.model
    fixed = _FIXED_KEYS | {f"model.{key}" for key, _ in model if key not in model.adjustable}
    if not same_pretrained(before.pretrained, run.config.pretrained):
        fixed.add("pretrained")
    resplit = (before.task is SELECT or before.claims) and is_resplit(earlier.run(), run, earlier.manifest)
    data = earlier.manifest.data if resplit else run.data
    refuse_changes(earlier, [changed[key] for key in changed if key in fixed], data)
    if changed:
        logger.info("Changed since the run last trained: %s", "; ".join(changed.values()))


def _validator(run: Run, data: TrainingData, corpus: Corpus, mesh: Mesh) -> Validator | None:
    if data.validation is not None:
        return Validator(run, data.validation, corpus.split("validation"), mesh)
    logger.warning("%s has no validation pairs: the latest checkpoint will stand for the best", corpus.path)
    if corpus.find("test") is None:
        advice = "to have validation and test parts held out of one file, give that file as DATA"
        logger.warning(
            "All of %s is trained on, so none of it can test the run; %s", corpus.split("train"), advice
        )
    return None


def _sources(run: Run, corpus: Corpus) -> Files:
    reads_sources = run.config.task.summarizes or run.config.claims
    return sources_file(split_hashes(corpus.split("train"))) if reads_sources else {}
