"""The device mesh and its sharding rules. One device is a mesh of size one, and runs the same code.

Examples are spread over both axes. The data axis holds copies of the weights, and is handled by hand, so
that nothing crosses it but the sum of the gradients. The model axis splits the weights and the optimizer's
state, and the compiler places its communication.
"""

from collections.abc import Callable
from typing import Any

import jax
import numpy as np
from jax.experimental import mesh_utils
from jax.sharding import Mesh, NamedSharding, PartitionSpec
from pydantic import PositiveInt

from summjax.base.errors import InputError
from summjax.base.settings import Settings
from summjax.devices.target import compiling_for

DATA_AXIS, MODEL_AXIS = AXES = ("data", "model")
BY_EXAMPLE, REPLICATED = PartitionSpec(DATA_AXIS), PartitionSpec()


class MeshConfig(Settings):
    model: PositiveInt = 1


def device_mesh(devices: int | None = None, model: int = 1) -> Mesh:
    """Over the first `devices` of every host."""
    chosen = [device for host in range(jax.process_count()) for device in _first(devices, host)]
    if len(chosen) % model:
        raise InputError(
            f"mesh.model must divide the number of devices, {len(chosen)}, which {model} doesn't"
        )
    shape = (len(chosen) // model, model)
    if chosen[0].platform == "tpu" and devices is None:  # The model axis should follow the fastest links.
        return Mesh(mesh_utils.create_device_mesh(shape, chosen, allow_split_physical_axes=True), AXES)
    return Mesh(np.reshape(np.array(chosen), shape), AXES)


def host_mesh(devices: int | None = None) -> Mesh:
    """Over this host's devices. Decoding needs no others."""
    return Mesh(np.array(_first(devices, jax.process_index()))[:, None], AXES)


def _first(devices: int | None, host: int) -> list[Any]:
    present = jax.local_devices(host)
    if devices is not None and not 0 < devices <= len(present):
        raise InputError(f"devices must be from 1 to {len(present)}, not {devices}")
    return present[:devices]


def host_share(mesh: Mesh) -> tuple[int, int, int]:
    """This host feeds the parts from `start` up to `stop` of a batch that is cut into `parts`."""
    own = len(mesh.local_devices)
    start = own * jax.process_index() if mesh.is_multi_process else 0
    return start, start + own, mesh.size


def replicate(tree: Any, mesh: Mesh) -> Any:
    return jax.device_put(tree, NamedSharding(mesh, REPLICATED))


def shard_examples(tree: Any, mesh: Mesh) -> Any:
    """From this host's rows to arrays of all hosts' rows."""
    sharding = NamedSharding(mesh, PartitionSpec(AXES))
    if not mesh.is_multi_process:
        return jax.device_put(tree, sharding)

    def spread(rows: np.ndarray) -> jax.Array:
        shape = (len(rows) // len(mesh.local_devices) * mesh.size, *rows.shape[1:])
        return jax.make_array_from_process_local_data(sharding, rows, shape)

    return jax.tree.map(spread, tree)


def on_this_host(tree: Any, mesh: Mesh) -> tuple[Any, Mesh]:
    """Whole copies of arrays that live on `mesh`, on this host's part of it. All hosts must call."""
    local = host_mesh(len(mesh.local_devices))
    if mesh == local:
        return tree, local
    whole = jax.jit(_same, out_shardings=NamedSharding(mesh, REPLICATED))(tree)
    return replicate(jax.tree.map(lambda leaf: leaf.addressable_data(0), whole), local), local


def _same(tree: Any) -> Any:
    return tree


def storage(tree: Any, mesh: Mesh) -> Any:
    """Where weights and optimizer state stay between steps: cut along their longest axis that divides."""
    return jax.tree.map(lambda leaf: NamedSharding(mesh, _stored(leaf.shape, mesh.shape[MODEL_AXIS])), tree)


def put_in_storage(tree: Any, mesh: Mesh) -> Any:
    """From arrays that every host has. `device_put` would first gather all hosts' copies, to compare them."""

    def place(leaf: Any, sharding: NamedSharding) -> jax.Array:
        return jax.make_array_from_callback(leaf.shape, sharding, np.asarray(leaf).__getitem__)

    return jax.tree.map(place, tree, storage(tree, mesh))


def _stored(shape: tuple[int, ...], parts: int) -> PartitionSpec:
    dividing = [length for length in shape if length % parts == 0]
    return _cut(shape, max(dividing)) if dividing and parts > 1 else REPLICATED


def _cut(shape: tuple[int, ...], length: int) -> PartitionSpec:
    return PartitionSpec(*[None] * shape.index(length), MODEL_AXIS) if length in shape else REPLICATED


def on_each_device(
    function: Callable[[Any, Any], Any], mesh: Mesh, result: PartitionSpec
) -> Callable[..., Any]:
    """Runs `function(shared, examples)` on each copy of the weights, with that copy's examples."""
    by_hand = {DATA_AXIS} if mesh.shape[MODEL_AXIS] > 1 else set(AXES)
    specs: Any = {"in_specs": (REPLICATED, BY_EXAMPLE), "out_specs": result}

    def for_these_devices(shared: Any, examples: Any) -> Any:
        with compiling_for(mesh):
            return function(shared, examples)

    return jax.shard_map(for_these_devices, mesh=mesh, axis_names=by_hand, check_vma=False, **specs)


# The rest is for use inside `on_each_device`.


def gathered(params: Any, kept_apart: int) -> Any:
    """Whole weights, except that those with an axis of length `kept_apart` are split along it."""
    return _placed(params, lambda shape, _: _cut(shape, kept_apart))


def by_example(batch: Any) -> Any:
    return _placed(batch, lambda *_: PartitionSpec(MODEL_AXIS))


def scattered(gradients: Any) -> Any:
    return _placed(gradients, _stored)


def sum_over_copies(tree: Any) -> Any:
    return tree if jax.lax.axis_size(DATA_AXIS) == 1 else jax.lax.psum(tree, DATA_AXIS)  # It would copy.


def model_axis_size() -> int:
    """Also 1 outside any mesh of ours."""
    return jax.sharding.get_abstract_mesh().shape.get(MODEL_AXIS, 1)


def _placed(tree: Any, rule: Callable[[tuple[int, ...], int], PartitionSpec]) -> Any:
    parts = model_axis_size()
    if parts == 1:
        return tree
    return jax.tree.map(lambda leaf: jax.lax.with_sharding_constraint(leaf, rule(leaf.shape, parts)), tree)
