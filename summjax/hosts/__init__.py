"""Several processes, one job. With a single process none of this imports JAX, or costs anything."""

from summjax.hosts.joining import join_hosts
from summjax.hosts.messages import count, exchange, index, is_first, on_first, patience, require_same
from summjax.hosts.sharing import share_out

__all__ = [
    "count",
    "exchange",
    "index",
    "is_first",
    "join_hosts",
    "on_first",
    "patience",
    "require_same",
    "share_out",
]
