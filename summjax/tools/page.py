"""One HTML file from a template, its styles, its scripts and its data. It can load nothing else."""

import base64
import hashlib
import importlib.resources
import json
import string
from collections.abc import Sequence
from typing import Any

from summjax.data.files import PathLike, whole_file


def write_page(output: PathLike, name: str, scripts: Sequence[str], data: dict[str, Any]) -> None:
    """`name` is that of its folder of assets. Users' text travels only in `data`."""
    style = _asset("page.css") + _asset(f"{name}/style.css")
    script = _asset("page.js") + "".join(_asset(f"{name}/{part}.js") for part in (*scripts, "main"))
    policy = (
        f"default-src 'none'; script-src {_hash(script)}; style-src {_hash(style)}; img-src data:; "
        "base-uri 'none'; form-action 'none'"
    )
    encoded = json.dumps(data, ensure_ascii=False, allow_nan=False, separators=(",", ":"))
    inert = encoded.replace("<", r"\u003c")  # So no text can end the element that holds the data.
    page = string.Template(_asset("page.html")).substitute(
        policy=policy, style=style, body=_asset(f"{name}/body.html"), data=inert, script=script
    )
    with whole_file(output, binary=True) as file:
        file.write(page.encode(errors="backslashreplace"))


def _asset(name: str) -> str:
    return importlib.resources.files(__package__).joinpath(f"assets/{name}").read_text(encoding="utf-8")


def _hash(code: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(code.encode()).digest()).decode()}'"
