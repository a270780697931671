"""From a config, a corpus and a folder to a finished run."""

import errno
import logging
import time
from pathlib import Path
from typing import Any

import jax

from summjax.base.errors import InputError
from summjax.data.corpus import Corpus
from summjax.devices import hosts
from summjax.devices.mesh import device_mesh
from summjax.runs.checkpoints import Checkpoints
from summjax.runs.config import Config
from summjax.runs.folder import DataIdentity, Manifest, check_usable_as_run, is_run
from summjax.runs.run import Run
from summjax.training.budget import Budget
from summjax.training.interrupts import Interrupts
from summjax.training.lock import exclusive
from summjax.training.loop import Trainer
from summjax.training.tasks import TASKS
from summjax.training.validation import Validator

logger = logging.getLogger(__name__)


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
    hosts.require_same({"config": config.model_dump(mode="json"), "limits": [budget.steps, minutes]})
    mesh = device_mesh(devices, config.mesh.model)
    hosts.require_same({"number of devices": jax.local_device_count()})  # Orbax can't save otherwise.
    check_usable_as_run(folder)
    if is_run(folder) and Manifest.read(folder).weights_digest:
        raise InputError(f"{folder}: holds a finished model, which has no state to train on; name a new run")
    data = TASKS[config.task].prepare(corpus, config)
    hosts.require_same({"data": data.digest})
    config = config.model_copy(update={"model": data.model or config.model})
    identity = DataIdentity(str(corpus.path), len(data.train), data.digest)
    run = Run(folder, config, data.vocabulary, data.conventions, identity, data.codec)

    try:
        with hosts.quiet_collectives(), Interrupts() as interrupts, exclusive(folder) as check_lock:
            saved_steps = hosts.on_first(Checkpoints(folder).steps, "listing the checkpoints")
            if saved_steps:
                run.check_continues(Run.open(folder))
            found = ", ".join(data.conventions.names).replace("_", " ")
            logger.info("Conventions of the text: %s", found or "raw, cased")
            validator = None
            if data.validation is None:
                message = "%s has no validation pairs: the latest checkpoint will stand for the best"
                logger.warning(message, corpus.path)
            else:
                validator = Validator(run, data.validation, corpus.split("validation"), mesh)
            return Trainer(run, data, validator, saved_steps, mesh, budget).train(interrupts, check_lock)
    except OSError as error:
        if error.errno not in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            raise
        raise InputError(f"{folder}: {error.strerror}; earlier checkpoints are intact") from error
