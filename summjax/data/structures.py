"""What a corpus's sources carry beside their ids, in a memory-mapped file."""

import dataclasses
from collections.abc import Iterable
from pathlib import Path
from typing import Self

import numpy as np

from summjax.data.batches import FILLER

_STORED = np.uint16  # Enough for a position in the longest source.


@dataclasses.dataclass(frozen=True)
class Structures:
    """That of source i is `values[starts[i]:][:sizes[i]]`, flat and without the zeros at its end."""

    values: np.ndarray
    starts: np.ndarray
    sizes: np.ndarray
    token_shape: tuple[int, ...]

    @staticmethod
    def write(path: Path, structures: Iterable[np.ndarray]) -> None:
        sizes = []
        with path.open("wb") as file:
            for structure in structures:
                sizes.append(np.flatnonzero(structure).max(initial=0) + 1)  # An empty file can't be mapped.
                file.write(structure.ravel()[: sizes[-1]].astype(_STORED).data)
        np.save(path.with_suffix(".npy"), np.array(sizes, np.int64))

    @classmethod
    def open(cls, path: Path, token_shape: tuple[int, ...]) -> Self:
        sizes = np.load(path.with_suffix(".npy"))
        values = np.memmap(path, _STORED, mode="r").view(np.ndarray)
        return cls(values, np.cumsum(sizes) - sizes, sizes, token_shape)

    def subset(self, rows: np.ndarray) -> Self:
        return dataclasses.replace(self, starts=self.starts[rows], sizes=self.sizes[rows])

    def gather(self, rows: np.ndarray, width: int) -> np.ndarray:
        """[B, width, ...] for `rows`, which may hold FILLER."""
        padded = np.zeros((len(rows), width, *self.token_shape), np.int32)
        for flat, row in zip(padded.reshape(len(rows), -1), rows.tolist(), strict=True):
            if row != FILLER:
                flat[: self.sizes[row]] = self.values[self.starts[row] :][: self.sizes[row]]
        return padded
