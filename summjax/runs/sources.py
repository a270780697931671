"""A run's memory of its training sources: four bytes for each, and none of their text.

The file holds the gaps between the sorted hashes, each hash taken modulo `_SPREAD` times their number.
So one in `_SPREAD` new texts is mistaken for a training source, however many there are.
"""

import logging
from collections.abc import Sequence

import numpy as np

from summjax.data.files import PathLike
from summjax.data.source_hashes import source_hashes
from summjax.runs.folder import SOURCES, Files, digest
from summjax.runs.loading import stored_parts
from summjax.runs.stored import Stored

logger = logging.getLogger(__name__)

_SPREAD = 1 << 24  # The mean gap. One of 256 times as much, which would not fit, has a chance of e^-256.


def sources_file(hashes: np.ndarray) -> Files:
    places = np.sort(_places(hashes, len(hashes)))
    return {SOURCES: np.diff(places, prepend=0).astype("<u4").tobytes()}


def stored_sources_file(stored: Stored) -> Files:
    """Empty if the model has none."""
    path, expected = stored.folder / SOURCES, stored.manifest.sources_digest
    if expected is None:
        return {}
    if not path.is_file() or digest(content := path.read_bytes()) != expected:
        logger.warning("%s: is missing or damaged, so the model's training sources are not known", path)
        return {}
    return {SOURCES: content}


def count_seen(model: PathLike, sources: Sequence[str]) -> int | None:
    """How many of `sources` are in the training data of any part of MODEL, with a warning if some are.

    None if no part of it remembers any.
    """
    files = list(filter(None, map(stored_sources_file, stored_parts(str(model)).values())))
    if not files:
        return None
    hashes, seen = source_hashes(sources), np.zeros(len(sources), bool)
    for file in files:
        places = np.cumsum(np.frombuffer(file[SOURCES], "<u4"), dtype=np.int64)
        wanted = _places(hashes, len(places))
        seen |= places.take(np.searchsorted(places, wanted), mode="clip") == wanted
    if count := int(seen.sum()):
        message = "%s: %s of the %s scored examples were seen in its training data; they inflate its scores"
        logger.warning(message, model, f"{count:,}", f"{len(sources):,}")
    return count


def _places(hashes: np.ndarray, count: int) -> np.ndarray:
    return (hashes % np.uint64(count * _SPREAD)).astype(np.int64)
