"""Where summjax keeps what it can make again."""

import hashlib
import os
import shutil
from collections.abc import Callable
from pathlib import Path

import filelock
import platformdirs

from summjax.base.errors import InputError


def cache_folder(name: str) -> Path:
    root = Path(os.environ.get("SUMMJAX_CACHE") or platformdirs.user_cache_path("summjax"))
    try:
        root.mkdir(mode=0o700, parents=True, exist_ok=True)  # Token stores spell out the user's texts.
        (root / name).mkdir(exist_ok=True)
    except OSError as error:
        raise InputError(
            f"{root}: {error.strerror}; set SUMMJAX_CACHE to a folder that can be written"
        ) from error
    return root / name


def built_once(kind: str, recipe: object, build: Callable[[Path], None]) -> Path:
    """The folder for the `repr` of `recipe`. It appears only once `build` has written its manifest.json."""
    folder = cache_folder(kind) / hashlib.sha256(repr(recipe).encode()).hexdigest()[:32]
    with filelock.FileLock(folder.with_suffix(".lock")):
        if not (folder / "manifest.json").exists():
            scratch = folder.with_suffix(".partial")
            for left_over in (folder, scratch):  # By a process that was killed.
                shutil.rmtree(left_over, ignore_errors=True)
            scratch.mkdir()
            try:
                build(scratch)
                scratch.rename(folder)
            finally:
                shutil.rmtree(scratch, ignore_errors=True)
    return folder
