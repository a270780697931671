"""The device mesh. One device is a mesh of size one, and runs the same code."""

from collections.abc import Callable
from typing import Any

import jax
import numpy as np
from jax.sharding import Mesh, NamedSharding, PartitionSpec

from summjax.errors import InputError

DATA_AXIS = "data"
BY_EXAMPLE, REPLICATED = PartitionSpec(DATA_AXIS), PartitionSpec()


def device_mesh(devices: int | None = None) -> Mesh:
    if devices is not None and not 0 < devices <= jax.device_count():
        raise InputError(f"devices must be from 1 to {jax.device_count()}, not {devices}")
    return Mesh(np.array(jax.devices()[:devices]), (DATA_AXIS,))


def replicate(tree: Any, mesh: Mesh) -> Any:
    return jax.device_put(tree, NamedSharding(mesh, REPLICATED))


def shard_examples(tree: Any, mesh: Mesh) -> Any:
    return jax.device_put(tree, NamedSharding(mesh, BY_EXAMPLE))


def sum_over_devices(tree: Any) -> Any:
    """For use inside `on_each_device`."""
    return tree if jax.lax.axis_size(DATA_AXIS) == 1 else jax.lax.psum(tree, DATA_AXIS)  # It would copy.


def on_each_device(
    function: Callable[[Any, Any], Any], mesh: Mesh, result: PartitionSpec
) -> Callable[..., Any]:
    """Runs `function(replicated, examples)` on each device's own examples, with no hidden communication."""
    return jax.shard_map(
        function, mesh=mesh, in_specs=(REPLICATED, BY_EXAMPLE), out_specs=result, check_vma=False
    )
