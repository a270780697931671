"""Several processes, one job. With a single process none of this imports JAX, or costs anything."""

# ruff: noqa: F401
from summjax.devices.hosts.joining import join_hosts, quiet_collectives
from summjax.devices.hosts.messages import (
    DEFAULT_TIMEOUT,
    all_gather,
    count,
    index,
    is_primary,
    on_primary,
    require_same,
    timeout,
)
from summjax.devices.hosts.sharing import gather, map_sharded, shard
