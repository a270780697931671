"""All that we use of JAX and Orbax beyond their public interfaces. If any of it moves, that is an error."""

import json
import os
import sys
from pathlib import Path
from typing import Any

from summjax.data.buckets import is_bucket

# Orbax's files.
COMMIT_MARK = "commit_success.txt"  # A bucket can't rename, so there it writes this last.
UNFINISHED = ".orbax-checkpoint-tmp"
JSON_FILE = "metadata"


def distributed_state() -> Any:
    """JAX's record of the job, whoever started it, or None if there is none."""
    if "jax" not in sys.modules or not sys.modules["jax"].distributed.is_initialized():
        return None
    from jax._src.distributed import global_state

    return global_state


def tpu_pod_kind() -> str | None:
    """JAX's name for the kind of pod that this TPU machine belongs to. A single machine is none."""
    from jax._src.clusters import GceTpuCluster, GkeTpuCluster

    for cluster in (GkeTpuCluster, GceTpuCluster):
        if cluster.is_env_present():
            several = len(cluster._get_worker_list_in_slice()) > 1 or "MEGASCALE_NUM_SLICES" in os.environ
            return cluster.name if several else None
    return None


def call_exports_without_lapack() -> None:
    """JAX readies it for any exported program. Ours use none, and it takes as long as tracing them."""
    from jax._src.export import _export

    assert hasattr(_export, "_ensure_backends_initialized"), "JAX has moved this function"
    _export._ensure_backends_initialized = lambda platforms: None


def read_orbax_arrays(folder: Path) -> dict[tuple[str, ...], Any]:
    """NumPy arrays by their keys. Importing Orbax would take longer than all the rest of loading."""
    import tensorstore

    metadata = json.loads((folder / "_METADATA").read_bytes())
    paths = [tuple(key["key"] for key in leaf["key_metadata"]) for leaf in metadata["tree_metadata"].values()]
    base = f"{folder}/" if is_bucket(folder) else {"driver": "file", "path": f"{folder}/"}
    driver, context = "zarr3" if metadata["use_zarr3"] else "zarr", tensorstore.Context()
    stores = [{"driver": "ocdbt", "base": base, "path": ".".join(path)} for path in paths]
    opening = [tensorstore.open({"driver": driver, "kvstore": each}, context=context) for each in stores]
    reading = [each.result().read() for each in opening]
    return {path: each.result() for path, each in zip(paths, reading, strict=True)}
