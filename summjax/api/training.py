"""`summjax.train`."""

import math
from typing import TYPE_CHECKING, Any

from summjax.base.errors import InputError
from summjax.data.corpus import Corpus
from summjax.data.files import PathLike, as_path
from summjax.data.records import USUAL_COLUMNS, Columns
from summjax.devices import hosts
from summjax.devices.process import prepare_jax
from summjax.runs.config_files import Overrides
from summjax.runs.learner_config import LearnerConfig
from summjax.training.changes import earlier_run, requested
from summjax.training.fitting import fit_run

if TYPE_CHECKING:
    from summjax.runs.config import Config


def train(
    config: "PathLike | Config",
    data: PathLike,
    run: PathLike,
    *,
    steps: int | None = None,
    minutes: float | None = None,
    overrides: Overrides = (),
    columns: Columns = USUAL_COLUMNS,
    devices: int | None = None,
) -> dict[str, Any]:
    """Trains `run`, or resumes it, until it has `steps` in all or this call has taken `minutes`.

    A run keeps its settings, but for `overrides` and what has been edited in `config` since it last trained.
    """
    if steps is not None and not 0 < steps < 2**31:
        raise InputError(f"steps must be from 1 to {2**31 - 1}, not {steps}")
    if minutes is not None and not 0 < minutes < math.inf:
        raise InputError(f"minutes must be above 0, not {minutes}")
    corpus, folder = Corpus.open(data, columns), as_path(run)
    values, files = requested(config, overrides, earlier_run(folder))
    hosts.all_gather(None, "reading the run")  # None may write to it before all have.
    if learner := LearnerConfig.find(values):
        return fit_run(learner, corpus, folder, files)
    prepare_jax()
    from summjax.training.finetuning import complete_config
    from summjax.training.prepare import train_run

    return train_run(complete_config(values), corpus, folder, files, steps, minutes, devices)
