"""Tensors from safetensors files, and their way into our parameters."""

import contextlib
import functools
import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import PyTree

from summjax.base.errors import InputError
from summjax.kernels.weights import KERNEL_ROWS
from summjax.pretrained.hub import CONFIG, INDEX, WHOLE, ModelFiles

_OLD_ENDINGS = {"gamma": "weight", "beta": "bias"}
_TYPES = {"F64": np.float64, "F32": np.float32, "F16": np.float16, "BF16": jnp.bfloat16}
_READERS = 3
_BODIES = ("model.", "bert.", "roberta.")


class Weights:
    """Names lack the prefix that a model gets when it has a head."""

    def __init__(self, files: ModelFiles) -> None:
        self.name = files.name
        whole = files.find(WHOLE)
        shards = [] if whole else sorted(set(files.json(INDEX).get("weight_map", {}).values()))
        if not whole and not shards:
            raise InputError(
                f"{files.name}: has no {WHOLE}. Weights in other formats can run code when loaded; "
                "transformers' save_pretrained converts them"
            )
        self._tensors: dict[str, Callable[[], np.ndarray]] = {}
        for path in [whole] if whole else map(files.path, shards):
            self._tensors |= {_plain(key): mapped for key, mapped in self._contents(path)}

    def __contains__(self, name: str) -> bool:
        return name in self._tensors

    def __getitem__(self, name: str) -> np.ndarray:
        """Mapped from the file, anew each time: what stays mapped counts as used memory."""
        if name not in self:
            raise InputError(f"{self.name}: the weights lack {name}, which {CONFIG} calls for")
        return self._tensors[name]()

    def _contents(self, path: Path) -> Iterator[tuple[str, Callable[[], np.ndarray]]]:
        """The library checks the file. Reading through it would copy each tensor once more."""
        import safetensors

        try:
            with safetensors.safe_open(path, "numpy") as checked, path.open("rb") as file:
                keys, header = checked.keys(), json.loads(file.read(int.from_bytes(file.read(8), "little")))
                start = file.tell()
        except (safetensors.SafetensorError, OSError) as error:
            raise InputError(f"{self.name}: {path.name} is damaged or incomplete ({error})") from None

        def mapped(key: str) -> np.ndarray:
            kind, shape, (offset, _) = (header[key][field] for field in ("dtype", "shape", "data_offsets"))
            if kind not in _TYPES:
                raise InputError(f"{self.name}: {key} has the type {kind}; supported are {', '.join(_TYPES)}")
            return np.memmap(path, _TYPES[kind], "r", start + offset, tuple(shape))

        return ((key, functools.partial(mapped, key)) for key in keys)


def _plain(key: str) -> str:
    start, _, ending = key.rpartition(".")
    key = f"{start}.{_OLD_ENDINGS[ending]}" if ending in _OLD_ENDINGS else key
    return next((key.removeprefix(body) for body in _BODIES if key.startswith(body)), key)


class Origin(NamedTuple):
    """The tensors that make one of our parameters. Several lie side by side, and none means zeros."""

    names: Sequence[str]
    rows: slice | np.ndarray = slice(None)


def linear(ours: str, *theirs: str) -> dict[str, Origin]:
    return {
        f"{ours}/kernel": Origin([f"{name}.weight" for name in theirs]),
        f"{ours}/bias": Origin([f"{name}.bias" for name in theirs]),
    }


def norm(ours: str, theirs: str) -> dict[str, Origin]:
    return {f"{ours}_scale": Origin([f"{theirs}.weight"]), f"{ours}_bias": Origin([f"{theirs}.bias"])}


def read_params(shapes: PyTree, origins: Mapping[str, Origin], weights: Weights) -> PyTree:
    """Parameters of the types in `shapes`. Only a few are ever held in another type or layout."""

    def read(path: Any, wanted: jax.ShapeDtypeStruct) -> jax.Array:
        names, rows = origins[
            jax.tree_util.keystr(path, simple=True, separator="/").replace(KERNEL_ROWS, "kernel")
        ]
        if not names:
            return jax.device_put(np.zeros(wanted.shape, wanted.dtype))
        parts = [np.array(weights[name], wanted.dtype) for name in names]
        with contextlib.suppress(IndexError, ValueError):
            parts = [(part.ravel() if wanted.ndim == 1 else part)[rows] for part in parts]
            joined = np.concatenate(parts) if len(parts) > 1 else parts[0]
            if (param := joined.T if path[-1].key == "kernel" else joined).shape == wanted.shape:
                return jax.device_put(param).block_until_ready()  # It transposes faster than NumPy.
        raise InputError(
            f"{weights.name}: {names[0]} has the shape {parts[0].shape}, which contradicts {CONFIG}"
        )

    leaves, structure = jax.tree.flatten_with_path(shapes)
    with ThreadPoolExecutor(_READERS) as readers:
        return jax.tree.unflatten(structure, readers.map(read, *zip(*leaves, strict=True)))
