"""Where summjax keeps what it can make again."""

import os
from pathlib import Path

import platformdirs

from summjax.errors import InputError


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
