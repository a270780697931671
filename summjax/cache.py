"""Where summjax keeps what it can make again."""

import os
from pathlib import Path

import platformdirs


def cache_folder(name: str) -> Path:
    root = Path(os.environ.get("SUMMJAX_CACHE") or platformdirs.user_cache_path("summjax"))
    root.mkdir(mode=0o700, parents=True, exist_ok=True)  # Token stores spell out the user's texts.
    (root / name).mkdir(exist_ok=True)
    return root / name
