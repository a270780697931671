"""What there is to use, and what it amounts to: configs, methods, a corpus, this machine."""

import contextlib
import importlib.metadata
import inspect
import platform
import re
from typing import Any

from summjax.base.errors import InputError
from summjax.base.extras import extra_requirements
from summjax.data.config import DataConfig
from summjax.data.corpus import Corpus
from summjax.data.fields import USUAL_COLUMNS, Columns
from summjax.data.files import PathLike, read_lines
from summjax.extractive import METHODS
from summjax.runs.config_files import ConfigValues, Overrides, built_in_configs, is_config, read_config
from summjax.runs.learner_config import LearnerConfig
from summjax.runs.loading import find_stored

_CORE_PACKAGES = ("summjax", "jax", "jaxlib", "flax", "optax", "orbax-checkpoint", "numpy")
_ACCELERATOR_EXTRAS = ("cuda", "tpu")


def list_configs() -> dict[str, str]:
    """The built-in configs, each with the first line of its file."""
    return {name: next(read_lines(path)).removeprefix("# ") for name, path in built_in_configs().items()}


def list_methods() -> dict[str, str]:
    """The summarizers that need no training, each with a line."""
    return {name: str(inspect.getdoc(method)).partition("\n")[0] for name, method in METHODS.items()}


def resolve_config(config: PathLike, overrides: Overrides = ()) -> dict[str, Any]:
    """Every key of a CONFIG, a run or an export, checked as training would check it."""
    recipe, is_stored = _recipe(config, overrides)
    if learner := LearnerConfig.find(recipe):
        return learner.model_dump(mode="json")
    from summjax.runs.config import Config
    from summjax.training.finetuning import complete_config

    return (Config.parse(*recipe) if is_stored else complete_config(recipe)).model_dump(mode="json")


def describe(
    data: PathLike,
    config: PathLike | None = None,
    *,
    overrides: Overrides = (),
    columns: Columns = USUAL_COLUMNS,
) -> dict[str, Any]:
    """Each split's counts and lengths, and what the `data` section of `config` cuts off or doesn't know."""
    from summjax.data.statistics import corpus_statistics

    corpus = Corpus.open(data, columns)
    (values, origin), _ = _recipe(config, overrides)
    if values.get("pretrained"):
        raise InputError(f"{config}: a pretrained model has its own tokens; describe the data without it")
    if config is None and (others := values.keys() - {"data"}):
        raise InputError(f"--set {min(others)}: only keys of the data section count, such as data.min_count")
    return corpus_statistics(corpus, DataConfig.parse(values.get("data", {}), f"{origin}: data"))


def environment() -> dict[str, Any]:
    """Versions, devices and folders, as a bug report needs them. It starts JAX."""
    import jax

    from summjax.base.cache import cache_folder
    from summjax.devices.runtime import compute_type

    extras = {
        extra: {name: _version(name) for name in (re.split(r"[^\w.-]", each)[0] for each in requirements)}
        for extra, requirements in extra_requirements().items()
        if extra not in _ACCELERATOR_EXTRAS  # The devices show those.
    }
    return {
        "versions": {name: _version(name) for name in _CORE_PACKAGES} | {"python": platform.python_version()},
        "system": platform.platform(),
        "backend": jax.default_backend(),
        "devices": [device.device_kind for device in jax.local_devices()],
        "precision": compute_type("auto").name,
        "extras": extras,
        "cache": str(cache_folder("compiled").parent),
    }


def _recipe(config: PathLike | None, overrides: Overrides) -> tuple[ConfigValues, bool]:
    """The values, and whether they are those of a run or an export."""
    if config is None:
        return ConfigValues({}, "the defaults").overridden(overrides), False
    if not is_config(config) and (stored := find_stored(config)):
        return stored.config.overridden(overrides), True
    return read_config(config, overrides), False


def _version(package: str) -> str | None:
    with contextlib.suppress(importlib.metadata.PackageNotFoundError):
        return importlib.metadata.version(package)
    return None
