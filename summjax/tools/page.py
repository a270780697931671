"""One HTML file from a template, its styles, its scripts and its data. It can load nothing else."""

import base64
import hashlib
import json
import string
from pathlib import Path
from typing import Any

from summjax.data.files import PathLike, whole_file

_ASSETS = Path(__file__).with_name("assets")


def write_page(output: PathLike, name: str, data: dict[str, Any]) -> None:
    """`name` is that of its folder of assets, where main.js runs last. Users' text travels only in `data`."""
    scripts = sorted(_ASSETS.glob(f"{name}/*.js"), key=lambda path: (path.stem == "main", path))
    style, script = _read("page.css", f"{name}/style.css"), _read("page.js", *scripts)
    encoded = json.dumps(data, ensure_ascii=False, allow_nan=False, separators=(",", ":"))
    inert = encoded.replace("<", r"\u003c")  # So no text can end the element that holds the data.
    parts = {"style": style, "script": script, "body": _read(f"{name}/body.html"), "data": inert}
    hashes = {"style_hash": _hash(style), "script_hash": _hash(script)}
    page = string.Template(_read("page.html")).substitute(parts | hashes)
    with whole_file(output, binary=True) as file:
        file.write(page.encode(errors="backslashreplace"))


def _read(*assets: str | Path) -> str:
    return "".join((_ASSETS / asset).read_text(encoding="utf-8") for asset in assets)


def _hash(code: str) -> str:
    return base64.b64encode(hashlib.sha256(code.encode()).digest()).decode()
