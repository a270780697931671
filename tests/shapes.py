"""Makes the shape annotations of functions hold in tests. Call `enforce` before summjax is imported."""

import types
import typing

import beartype
import jax
import jaxtyping
import numpy as np

PACKAGES = ["summjax.models", "summjax.kernels", "summjax.decoding"]


def enforce():
    jaxtyping.Array = jax.Array | np.ndarray  # Either may be passed.
    jaxtyping.install_import_hook(PACKAGES, f"{__name__}.checked")


def checked(function):
    """Types are left to mypy. So are pytrees' constructors, which JAX calls with leaves of any kind."""
    hints = {} if function.__name__ == "__init__" else function.__annotations__
    function.__annotations__ = {name: _only_shapes(hint) for name, hint in hints.items()}
    return beartype.beartype(function)


def _only_shapes(hint):
    if typing.get_origin(hint) is tuple and ... not in hint.__args__:
        return tuple[*map(_only_shapes, hint.__args__)]
    members = typing.get_args(hint) if typing.get_origin(hint) in (typing.Union, types.UnionType) else [hint]
    shaped = any(isinstance(each, type) and issubclass(each, jaxtyping.AbstractArray) for each in members)
    return hint if shaped else typing.Any
