"""Optional packages, and the command that installs them where summjax is running."""

import importlib.metadata
import importlib.util
import re
import shlex
import sys

from summjax.base.errors import InputError


def require_extra(extra: str, *modules: str, needed_by: str) -> None:
    """Raises an InputError with the install command unless all of `modules` can be imported."""
    if missing := [module for module in modules if importlib.util.find_spec(module) is None]:
        raise InputError(f"{needed_by} needs {', '.join(missing)}; {extra_advice(extra)}")


def extra_advice(extra: str) -> str:
    """Names the extra's own packages, which works wherever summjax came from. It is on no package index."""
    return f"install the extra summjax[{extra}] with: {install_command(*extra_requirements()[extra])}"


def extra_requirements() -> dict[str, list[str]]:
    extras: dict[str, list[str]] = {}
    for line in importlib.metadata.requires("summjax") or ():
        if found := re.fullmatch(r"(.+); extra == '(.+)'", line):
            extras.setdefault(found[2], []).append(found[1])
    return extras


def install_command(*requirements: str) -> str:
    if importlib.util.find_spec("pip") is None:  # uv makes environments without it.
        return shlex.join(["uv", "pip", "install", *requirements, "--python", sys.executable])
    return shlex.join([sys.executable, "-m", "pip", "install", *requirements])
