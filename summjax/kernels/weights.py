"""The layouts and types in which a search reads its weights. The rules go by the layers' names."""

import functools
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import jax
from jax.typing import DTypeLike
from jaxtyping import Array, Float, PyTree

from summjax.devices.target import target
from summjax.kernels.int8 import Int8, int8_pays

KERNEL_ROWS, _INT8_KERNEL = "kernel_rows", "int8_kernel"

_LARGE_KERNEL, _LARGE_FOR_INT8 = 2**20, 2**19
_NARROWEST_FOR_INT8 = 512  # A narrower Transformer's weights stay in a CPU's caches.
_NARROWEST_PROJECTION_FOR_INT8 = 256
_OF_A_TRANSFORMER = ("_inner", "_outer", "_memory")


class Rows(NamedTuple):
    """Stands for the kernel `values.T`. It suits the thin matmuls of a decoding step."""

    values: Float[Array, "N D"]


def with_kernel_rows(params: PyTree) -> PyTree:
    """On a CPU, the kernels of a decoding step are transposed."""

    def change(path: str, layer: dict) -> dict:
        if "decoder" not in path or (kernel := layer.get("kernel")) is None or kernel.ndim != 2:
            return layer
        wanted = path.endswith(_OF_A_TRANSFORMER) or kernel.size >= _LARGE_KERNEL
        if wanted and not path.endswith("_memory"):  # Those are read before the first step.
            layer[KERNEL_ROWS] = layer.pop("kernel").T
        return layer

    return _map_layers(change, params) if target().cpu else params


def with_int8_kernels(params: PyTree, dtype: DTypeLike) -> PyTree:
    """Where that is faster than `dtype`. The results are only nearly the same."""

    def wanted(path: str, size: int, outputs: int) -> bool:
        if not path.endswith(_OF_A_TRANSFORMER):
            in_step = "decoder" in path or path in ("query", "output")
            return in_step and size >= _LARGE_FOR_INT8 and int8_pays(dtype, many_rows=True)
        # The others read a norm's output, whose outliers leave few bits to the rest.
        large = path.endswith("_outer") and outputs >= _NARROWEST_FOR_INT8
        return large and int8_pays(dtype, many_rows=path.startswith("encoder/"))

    def change(path: str, layer: dict) -> dict:
        name, outputs = ("kernel", -1) if "kernel" in layer else (KERNEL_ROWS, 0)
        if wanted(path, layer[name].size, layer[name].shape[outputs]):
            layer[_INT8_KERNEL] = _quantized(layer.pop(name), transpose=name == "kernel")._asdict()
        return layer

    return _map_layers(change, params)


def fast_projection(rows: Float[Array, "V D"]) -> Rows | Int8:
    """The kernel `rows.T`, or nearly."""
    wide = rows.shape[1] >= _NARROWEST_PROJECTION_FOR_INT8
    return Int8.of(rows) if wide and int8_pays(rows.dtype, many_rows=True) else Rows(rows)


def prepared_kernel(parameter: Callable[[str], Any]) -> Rows | Int8 | None:
    """What these functions have put in place of a layer's kernel, given a way to look up its parameters."""
    if (quantized := parameter(_INT8_KERNEL)) is not None:
        return Int8(**quantized)
    return None if (rows := parameter(KERNEL_ROWS)) is None else Rows(rows)


def _map_layers(change: Callable[[str, dict], dict], params: PyTree, path: str = "") -> PyTree:
    """`change` gets paths such as encoder/0_attention_inner, with a copy of that layer's parameters."""
    if not isinstance(params, Mapping):
        return params
    if "kernel" in params or KERNEL_ROWS in params:
        return change(path, dict(params))
    return {name: _map_layers(change, node, f"{path}/{name}".lstrip("/")) for name, node in params.items()}


@functools.partial(jax.jit, static_argnames="transpose")
def _quantized(weights: Array, transpose: bool) -> Int8:
    return Int8.of(weights.mT if transpose else weights)
