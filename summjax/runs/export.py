"""An export: the smallest folder that summarizes as its run does."""

import contextlib
import dataclasses
from pathlib import Path

from summjax.base.errors import InputError
from summjax.data.files import PathLike, as_path
from summjax.runs.config_files import Overrides
from summjax.runs.folder import (
    WEIGHTS,
    folder_files,
    read_weights,
    weights_file,
    write_files,
)
from summjax.runs.stored import Stored
from summjax.training.fitting import LearnerRecipe


def export(run: PathLike, folder: PathLike, *, overrides: Overrides = ()) -> None:
    """Writes the best weights of `run`, or those of one checkpoint. `overrides` change decoding defaults."""
    stored = Stored.at(run)
    if overrides and not stored.is_neural:
        raise InputError(f"{run}: has no decoding section to change")
    files, target = _neural(stored, overrides) if stored.is_neural else _fitted(stored), as_path(folder)
    check_free(target, files)
    absent = [name for name in files if not (target / name).exists()]
    try:
        target.mkdir(parents=True, exist_ok=True)
        write_files(target, files)
    except BaseException:
        for name in absent:
            with contextlib.suppress(OSError):
                (target / name).unlink()
        raise


def check_free(folder: Path, files: dict[str, bytes]) -> None:
    """The folder may hold nothing but these very files, so that an export never costs another model."""
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder}: is a file; name a new or empty folder")
    for entry in folder.iterdir() if folder.exists() else ():
        if not entry.name.startswith(".") and (
            entry.name not in files or entry.read_bytes() != files[entry.name]
        ):
            raise InputError(f"{folder}: is not empty; name a new or empty folder")


def _neural(stored: Stored, overrides: Overrides) -> dict[str, bytes]:
    import jax

    from summjax.runs.config import load_config
    from summjax.runs.restore import named_weights

    run, (model, params) = stored.neural(devices=1)
    config = load_config(run.config, overrides)
    if config != run.config.model_copy(update={"decoding": config.decoding, "precision": config.precision}):
        raise InputError("an export can change only precision and the keys of decoding")
    # The checkpoint may date from an earlier phase of the recipe. The data's path is nobody else's business.
    config, data = config.model_copy(update={"model": model.config}), dataclasses.replace(run.data, path="")
    weights = weights_file(jax.device_get(named_weights(params)))
    return dataclasses.replace(run, config=config, data=data).files(weights)


def _fitted(stored: Stored) -> dict[str, bytes]:
    manifest, recipe = stored.manifest, LearnerRecipe.parse(*stored.config)
    weights = weights_file(read_weights(stored.folder, manifest))
    manifest = dataclasses.replace(manifest, data=dataclasses.replace(manifest.data, path=""))
    return folder_files(manifest, recipe, {WEIGHTS: weights})
