"""A stream of work, dealt out to the hosts and put back in order."""

import itertools
import zlib
from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

from summjax.errors import InputError
from summjax.hosts import messages

T = TypeVar("T")

_ITEMS_A_ROUND = 2048  # For each host.


def share_out(items: Iterable[T], work: Callable[[Iterator[T]], Iterable[str]]) -> Iterator[str]:
    """`work(items)`, one result for each item. Each host does every nth item; only the first yields."""
    hosts, me = messages.count(), messages.index()
    if hosts == 1:
        yield from work(iter(items))
        return
    everything, to_choose_from = itertools.tee(items)
    results = iter(work(itertools.islice(to_choose_from, me, None, hosts)))
    while True:
        dealt = list(itertools.islice(everything, _ITEMS_A_ROUND * hosts))
        checksum = zlib.crc32(ascii(dealt).encode())
        if len(set(messages.exchange(checksum, "reading the input"))) > 1:
            raise InputError("the hosts read different input; name files that all of them can see")
        if not dealt:
            break
        mine = list(itertools.islice(results, len(dealt[me::hosts])))
        if shares := messages.exchange(mine, "summarizing", to_all=False):
            yield from (shares[place % hosts][place // hosts] for place in range(len(dealt)))
    next(results, None)  # Lets `work` finish, and give its warnings.
