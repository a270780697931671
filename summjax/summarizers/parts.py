"""A long document in parts that fit a model's window."""

import bisect
import itertools
from collections.abc import Sequence


def even_parts(sentences: Sequence[list[int]], room: int) -> list[list[int]]:
    """As few as can be, and of like size: a short last part would get a summary that is mostly invented.

    Parts end where sentences do, unless a sentence alone exceeds the `room`.
    """
    units = [piece for sentence in sentences for piece in _slices(sentence, room)]
    fewest = len(_pack(units, room))
    least = max(map(len, units))
    capacity = least + bisect.bisect_left(
        range(least, room), True, key=lambda n: len(_pack(units, n)) <= fewest
    )
    parts = _pack(units, capacity)
    if len(parts) > 1 and 2 * sum(map(len, parts[-1])) < sum(map(len, parts[-2])):
        parts[-2:] = _halves(parts[-2] + parts[-1])
    return [list(itertools.chain.from_iterable(part)) for part in parts]


def _halves(units: list[list[int]]) -> list[list[list[int]]]:
    ends = list(itertools.accumulate(map(len, units)))
    cut = min(range(1, len(units)), key=lambda cut: abs(2 * ends[cut - 1] - ends[-1]))
    return [units[:cut], units[cut:]]


def _slices(ids: list[int], room: int) -> list[list[int]]:
    count = -(-len(ids) // room)
    return [ids[len(ids) * place // count : len(ids) * (place + 1) // count] for place in range(count)]


def _pack(units: list[list[int]], capacity: int) -> list[list[list[int]]]:
    parts: list[list[list[int]]] = []
    free = 0
    for unit in units:
        if len(unit) > free:
            parts.append([])
            free = capacity
        parts[-1].append(unit)
        free -= len(unit)
    return parts
