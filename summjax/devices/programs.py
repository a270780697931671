"""Programs kept between commands.

JAX's compilation cache saves compiling, but finds a program only after tracing and lowering it,
and those take several times as long as one short summary.
"""

import contextlib
import functools
import hashlib
import re
import threading
import warnings
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from summjax.base.cache import built_once, cache_folder
from summjax.devices.internals import call_exports_without_lapack

_DAMAGED = re.compile(r"Error reading persistent compilation cache entry for '(\w+)'")

_is_on = False
_lock = threading.Lock()  # Two threads may start the same search.


@contextlib.contextmanager
def keeping_programs() -> Iterator[None]:
    """For the command line. Elsewhere the code that runs may not be that of the package's files."""
    global _is_on
    _is_on = True
    try:
        with warnings.catch_warnings():
            warnings.showwarning = functools.partial(_mend_or_show, warnings.showwarning)
            yield
    finally:
        _is_on = False


def kept(jitted: Any, recipe: object, result: type) -> Callable[..., Any]:
    """`jitted`, traced only once on a CPU for the `repr` of `recipe`, which names all that it closes over.

    It must run only this package's code, on one device, and return the named tuple `result`.
    """
    import jax

    @functools.cache
    def program(tree: Any, types: tuple[Any, ...]) -> Callable[..., Any]:
        def flat(*arrays: Any) -> Any:
            return jitted(*jax.tree.unflatten(tree, arrays))

        def export(folder: Path) -> None:
            (folder / "program").write_bytes(jax.export.export(jax.jit(flat))(*types).serialize())

        _register(result)
        key = recipe, tree, types, sorted(jax.config.values.items()), _code_digest()
        try:
            folder = built_once("programs", key, export).folder
        except (ValueError, OSError):  # A kernel that can't be exported, or a cache that can't be written.
            return flat
        call_exports_without_lapack()
        return jax.jit(jax.export.deserialize(bytearray((folder / "program").read_bytes())).call)

    def call(*arguments: Any) -> Any:
        if not _is_on or jax.default_backend() != "cpu":
            return jitted(*arguments)
        arrays, tree = jax.tree.flatten(arguments)
        with _lock:
            found = program(tree, tuple(map(jax.typeof, arrays)))
        return found(*arrays)

    return call


@functools.cache
def _register(named_tuple: Any) -> None:
    import jax

    jax.export.register_namedtuple_serialization(named_tuple, serialized_name=named_tuple.__name__)
    for field in named_tuple.__annotations__.values():
        if hasattr(field, "_fields"):
            _register(field)


@functools.cache
def _code_digest() -> str:
    import flax
    import jax

    digest = hashlib.sha256(f"{jax.__version__} {flax.__version__}".encode())
    for path in sorted(Path(__file__).parents[1].rglob("*.py")):
        digest.update(path.read_bytes())
    return digest.hexdigest()


def _mend_or_show(show: Callable[..., None], warning: Warning, *details: Any) -> None:
    """JAX warns of a damaged entry and compiles again, but writes the result only where there is no file."""
    damaged = _DAMAGED.match(str(warning))
    entries = list(cache_folder("compiled").glob(f"{damaged[1]}-*")) if damaged else []
    for entry in entries:
        entry.unlink(missing_ok=True)
    if not entries:
        show(warning, *details)
