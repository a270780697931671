"""Several processes, one job. With a single process none of this imports JAX, or costs anything."""

from summjax.devices.hosts.joining import join_hosts, quiet_collectives
from summjax.devices.hosts.messages import (
    DEFAULT_PATIENCE,
    count,
    exchange,
    index,
    is_first,
    on_first,
    patience,
    require_same,
)
from summjax.devices.hosts.sharing import collect, own_share, share_out

__all__ = [
    "DEFAULT_PATIENCE",
    "collect",
    "count",
    "exchange",
    "index",
    "is_first",
    "join_hosts",
    "on_first",
    "own_share",
    "patience",
    "quiet_collectives",
    "require_same",
    "share_out",
]
