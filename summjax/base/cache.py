"""Where summjax keeps what it can make again."""

import hashlib
import json
import logging
import os
import shutil
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import platformdirs

from summjax.base.errors import InputError, writing_to

logger = logging.getLogger(__name__)

_MANIFEST, _CHECKSUMS = "manifest.json", "SHA256SUMS"


class Store(NamedTuple):
    folder: Path
    manifest: Any
    """What its builder returned, through JSON."""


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


def built_once(kind: str, recipe: object, build: Callable[[Path], Any]) -> Store:
    """The store for the `repr` of `recipe`. `build` fills a folder, if there is none or it is damaged."""
    import filelock  # Slow to import, and `--help` has no use for it.

    folder = cache_folder(kind) / hashlib.sha256(repr(recipe).encode()).hexdigest()[:32]
    with filelock.FileLock(folder.with_suffix(".lock")):
        if not _is_intact(folder):
            if folder.exists():
                logger.warning("%s: this part of the cache fails its checksums, so it is made again", folder)
            _build_whole(folder, build)
        return Store(folder, json.loads((folder / _MANIFEST).read_bytes()))


def file_digest(path: Path) -> bytes:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").digest()


def _build_whole(folder: Path, build: Callable[[Path], Any]) -> None:
    scratch = folder.with_suffix(".partial")
    for left_over in (folder, scratch):
        shutil.rmtree(left_over, ignore_errors=True)
    try:
        with writing_to(folder.parent):
            scratch.mkdir()
            (scratch / _MANIFEST).write_text(json.dumps(build(scratch)))
            (scratch / _CHECKSUMS).write_bytes(_checksums(scratch))
        scratch.rename(folder)
    finally:
        shutil.rmtree(scratch, ignore_errors=True)


def _is_intact(folder: Path) -> bool:
    try:
        return (folder / _CHECKSUMS).read_bytes() == _checksums(folder) != b""
    except OSError:
        return False


def _checksums(folder: Path) -> bytes:
    files = sorted(path for path in folder.iterdir() if path.name != _CHECKSUMS)
    return "".join(f"{file_digest(path).hex()}  {path.name}\n" for path in files).encode()
