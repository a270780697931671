"""Several texts in each row of a batch, so that one compiled shape serves all lengths with little padding."""

import bisect
import itertools
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

_NARROWEST = 256  # Wider rows leave smaller gaps, and spend more on attention.


class Packed(NamedTuple):
    """Each is [B, S]. Padding belongs to the text numbered -1."""

    ids: Any
    segments: Any
    positions: Any
    texts: Any


def packed_batches(encodings: Sequence[Any], rows: int, widest: int) -> Iterator[Packed]:
    """Batches of `rows` rows, or of one where there is too little to fill any."""
    filled = _rows([len(each.ids) for each in encodings], widest)
    for width, group in itertools.groupby(filled, key=lambda row: row[0]):
        members = [texts for _, texts in group]
        size = rows if len(members) >= rows else 1
        for start in range(0, len(members), size):
            yield _batch(encodings, members[start : start + size], size, width)


def _rows(lengths: list[int], widest: int) -> Iterator[tuple[int, list[int]]]:
    """Each row's width and texts. It takes the longest text that still fits, until none does."""
    waiting = sorted(range(len(lengths)), key=lengths.__getitem__)
    while waiting:
        width = room = min(max(_NARROWEST, 1 << (lengths[waiting[-1]] - 1).bit_length()), widest)
        texts = []
        while fitting := bisect.bisect_right(waiting, room, key=lengths.__getitem__):
            texts.append(waiting.pop(fitting - 1))
            room -= lengths[texts[-1]]
        yield width, texts


def _batch(encodings: Sequence[Any], members: list[list[int]], rows: int, width: int) -> Packed:
    batch = Packed._make(np.full((rows, width), filler, np.int32) for filler in (0, 0, 0, -1))
    for row, texts in enumerate(members):
        start = 0
        for text in texts:
            ids = encodings[text].ids
            for field, values in zip(
                batch, (ids, encodings[text].type_ids, range(len(ids)), text), strict=True
            ):
                field[row, start : start + len(ids)] = values
            start += len(ids)
    return batch
