"""Sources as 64-bit hashes, to tell without their text which ones two sets of examples share."""

import hashlib
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

import numpy as np

from summjax.base.cache import built_once
from summjax.data.corpus import Split
from summjax.data.fields import Record


def source_hashes(sources: Iterable[str]) -> np.ndarray:
    """One for each. White space and the case of ASCII letters don't count."""
    return np.fromiter(map(_hash, sources), "S8").view("<u8")


def split_hashes(split: Split) -> np.ndarray:
    """One for each record. They are cached, so only the first call reads the split."""
    return _cached(split, lambda: source_hashes(record.source for record in split))


def hashed_in_passing(split: Split) -> Iterator[Record]:
    """The records, for a reader of all of them, who so spares `split_hashes` a pass of its own."""
    hashes = bytearray()
    for record in split:
        hashes += _hash(record.source)
        yield record
    _cached(split, lambda: np.frombuffer(hashes, "<u8"))


def _hash(source: str) -> bytes:
    letters = source.encode(errors="replace").translate(None, b" \t\r\n").lower()
    return hashlib.blake2b(letters, digest_size=8).digest()


def _cached(split: Split, hashes: Callable[[], np.ndarray]) -> np.ndarray:
    def build(folder: Path) -> None:
        np.save(folder / "hashes.npy", hashes())

    return np.load(built_once("hashes", split.fingerprint(), build).folder / "hashes.npy")
