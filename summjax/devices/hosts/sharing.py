"""A stream of work, dealt out to the hosts and put back in order."""

import itertools
import zlib
from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

from summjax.base.errors import InputError
from summjax.devices.hosts import messages

T = TypeVar("T")

_ITEMS_A_ROUND = 2048  # For each host.


def map_sharded(items: Iterable[T], work: Callable[[Iterator[T]], Iterable[str]]) -> Iterator[str]:
    """`work(items)`, which gives one result for each item, with each host doing its own shard."""
    if messages.count() == 1:
        return iter(work(iter(items)))
    everything, to_choose_from = itertools.tee(items)
    return gather(everything, work(shard(to_choose_from)))


def shard(items: Iterable[T]) -> Iterator[T]:
    return itertools.islice(items, messages.index(), None, messages.count())


def gather(items: Iterable[object], own_results: Iterable[str]) -> Iterator[str]:
    """The results for all of `items` on the primary host, and none on the others."""
    hosts, me, everything, results = messages.count(), messages.index(), iter(items), iter(own_results)
    if hosts == 1:
        yield from results
        return
    while True:
        dealt = list(itertools.islice(everything, _ITEMS_A_ROUND * hosts))
        checksum = zlib.crc32(ascii(dealt).encode())
        if len(set(messages.all_gather(checksum, "reading the input"))) > 1:
            raise InputError("the hosts read different input; name files that all of them can see")
        if not dealt:
            break
        mine = list(itertools.islice(results, len(dealt[me::hosts])))
        if shards := messages.all_gather(mine, "summarizing", to_all=False):
            yield from (shards[place % hosts][place // hosts] for place in range(len(dealt)))
    next(results, None)  # Lets the work finish, and give its warnings.
