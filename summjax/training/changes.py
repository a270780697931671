"""What a call may change of the run that it resumes, and what the run keeps."""

import logging
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from summjax.base.errors import InputError
from summjax.base.settings import Settings
from summjax.data.files import PathLike
from summjax.pretrained.hub import located
from summjax.runs.config_files import ConfigValues, Overrides, Recipe, flattened
from summjax.runs.folder import CONFIG, DataIdentity, Files, is_run, read_yaml, yaml_file
from summjax.runs.migrations import presumed_values
from summjax.runs.stored import Stored

logger = logging.getLogger(__name__)

_RECIPE = "recipe.yaml"


class Request(NamedTuple):
    config: ConfigValues
    files: Files
    """For the run to keep, so that the next call can tell what has been edited since."""


def earlier_run(folder: Path) -> Stored | None:
    """What `folder` holds. It must be a run, or free to become one."""
    if is_run(folder):
        return Stored.at(folder) if (folder / CONFIG).exists() else None  # Or it was killed at its start.
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder}: is a file, not a run")
    if folder.exists() and any(not entry.name.startswith(".") for entry in folder.iterdir()):
        raise InputError(f"{folder}: not a summjax run, and not empty; name a new or empty folder")
    return None


def requested(config: PathLike | Settings, overrides: Overrides, earlier: Stored | None) -> Request:
    """The earlier run's settings, then the edits to `config` since it trained, then `overrides`."""
    overrides = overrides if isinstance(overrides, Mapping) else list(overrides)
    recipe = Recipe.read(config)
    afresh = Request(recipe.resolved().overridden(overrides), {_RECIPE: yaml_file(recipe.values)})
    if earlier is None:
        return afresh
    if Path(recipe.origin).resolve() == Path(str(earlier.folder / CONFIG)).resolve():
        return afresh._replace(files={})  # The run's own settings say nothing about its recipe.
    kept = _with_edits(earlier, recipe).overridden(overrides)
    before, now = (each.values.get("pretrained") for each in (earlier.config, kept))
    if kept.model_name != earlier.config.model_name or not same_pretrained(before, now):
        return afresh  # The settings of another model are of no use.
    values, stated = flattened(kept.values), flattened(afresh.config.values)
    if own := [f"{key}={values[key]}" for key in stated if values.get(key, stated[key]) != stated[key]]:
        logger.warning(
            "Keeping the run's own %s, unlike %s; --set changes them", ", ".join(own), recipe.origin
        )
    return afresh._replace(config=kept)


def _with_edits(earlier: Stored, recipe: Recipe) -> ConfigValues:
    """Both recipes extend the built-in configs of this release, so a change in those is no edit."""
    if (path := earlier.folder / _RECIPE).exists():
        before = Recipe(read_yaml(path), str(path)).by_dotted_keys()
    else:
        before = presumed_values(recipe, earlier.folder / CONFIG)
    now, stored = recipe.by_dotted_keys(), flattened(earlier.config.values)
    removed = before.keys() - now.keys() - {"model.name"}
    for values in (before, stored):  # The mesh suits a machine, and changes no result.
        values.pop("mesh.model", None)
    kept = {key: value for key, value in stored.items() if key not in removed}
    edited = {key: value for key, value in now.items() if key not in before or before[key] != value}
    return ConfigValues({}, "").overridden(kept | edited)._replace(origin=recipe.origin)


def same_pretrained(before: Any, now: Any) -> bool:
    """Its folder may have moved since."""
    if not (isinstance(before, str) and isinstance(now, str)):
        return before == now
    old, new = Path(before), Path(located(now))
    return old == new or (
        old.is_absolute() and new.is_absolute() and not old.exists() and old.name == new.name
    )


def differences(before: Settings, now: Settings) -> dict[str, str]:
    """A line for each dotted key whose value has changed."""
    old, new = flattened(before.model_dump()), flattened(now.model_dump())
    changed = {
        key: f"{key}: {value} -> {new.get(key)}" for key, value in old.items() if value != new.get(key)
    }
    return {"model.name": changed["model.name"]} if "model.name" in changed else changed


def refuse_changes(earlier: Stored, changes: list[str], data: DataIdentity) -> None:
    if earlier.manifest.data.digest != data.digest:
        changes = [*changes, f"data: {earlier.manifest.data} -> {data}"]
    if changes:
        listed = "".join(f"\n  {change}" for change in changes)
        advice = "undo these changes or name a new run"
        raise InputError(f"{earlier.folder} was trained differently; {advice}:{listed}")
