"""An export: the smallest folder that summarizes as its run does."""

import contextlib
import dataclasses
from pathlib import Path

from summjax.base.errors import InputError
from summjax.data.files import PathLike, as_path
from summjax.runs.config_files import Overrides
from summjax.runs.folder import WEIGHTS, Files, folder_files, read_weights, weights_file, write_files
from summjax.runs.learner_config import LearnerConfig
from summjax.runs.sources import stored_sources_file
from summjax.runs.stored import Stored

_CHANGEABLE = {"decoding", "precision", "kernels"}


def export(run: PathLike, folder: PathLike, *, overrides: Overrides = ()) -> None:
    """Writes the best weights of `run`, or those of one checkpoint. `overrides` change decoding defaults."""
    stored, target = Stored.at(run), as_path(folder)
    if overrides and not stored.is_neural:
        raise InputError(f"{run}: has no decoding section to change")
    data = dataclasses.replace(stored.manifest.data, path="")  # It is nobody else's business.
    stored = dataclasses.replace(stored, manifest=dataclasses.replace(stored.manifest, data=data))
    files = _neural(stored, overrides) if stored.is_neural else _fitted(stored)
    check_free(target, files)
    absent = [name for name in files if not (target / name).exists()]
    try:
        target.mkdir(parents=True, exist_ok=True)
        for left_by_a_kill in target.glob(f".*.{WEIGHTS}"):  # Where unfinished files need a name.
            left_by_a_kill.unlink()
        write_files(target, files)
    except BaseException:
        for name in absent:
            with contextlib.suppress(OSError):
                (target / name).unlink()
        raise


def check_free(folder: Path, files: Files) -> None:
    """The folder may hold nothing but these very files, so that an export never costs another model."""
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder}: is a file; name a new or empty folder")
    for entry in folder.iterdir() if folder.exists() else ():
        if not entry.name.startswith(".") and (
            entry.name not in files or entry.read_bytes() != files[entry.name]
        ):
            raise InputError(f"{folder}: is not empty; name a new or empty folder")


def _neural(stored: Stored, overrides: Overrides) -> Files:
    from summjax.runs.config import load_config
    from summjax.runs.run import named_weights

    run = stored.run()
    config = load_config(run.config, overrides)
    if config.model_dump(exclude=_CHANGEABLE) != run.config.model_dump(exclude=_CHANGEABLE):
        raise InputError("an export can change only precision, kernels and the keys of decoding")
    model, params = run.load_weights(stored)
    run = dataclasses.replace(run, config=config.model_copy(update={"model": model.config}))
    return run.files({**stored_sources_file(stored), WEIGHTS: weights_file(named_weights(params))})


def _fitted(stored: Stored) -> Files:
    weights = weights_file(read_weights(stored.folder, stored.manifest))
    others = {**stored_sources_file(stored), WEIGHTS: weights}
    return folder_files(stored.manifest, LearnerConfig.parse(*stored.config), others)
