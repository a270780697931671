"""What every layout of DATA gives for a split: some files, and how to read them."""

import dataclasses
import functools
import hashlib
from collections.abc import Callable, Collection, Iterator, Sequence

from summjax.data.fields import Record
from summjax.data.files import content_stamps

SPLIT_NAMES = {"train": "train|training", "validation": "validation|valid|val|dev", "test": "test"}
"""Each split, and a pattern of what corpora call it."""


@dataclasses.dataclass(frozen=True)
class Part:
    label: str
    files: Sequence[str]
    read: Callable[[], Iterator[Record]]
    """Picklable, so that other processes can read too."""
    recipe: str
    """All that decides the records, besides the files' content."""
    stamped_bytes: int | None = None
    """How much of each file the fingerprint reads, where the recipe vouches for the rest."""

    @functools.cached_property
    def fingerprint(self) -> bytes:
        digest = hashlib.sha256(self.recipe.encode())
        for stamp in content_stamps(self.files, self.stamped_bytes):
            digest.update(stamp)
        return digest.digest()


def known_as(split: str, names: Collection[str]) -> str | None:
    """The one of a corpus's own names that means `split`."""
    spellings = SPLIT_NAMES[split].split("|")
    return next((name for spelling in spellings for name in names if name.lower() == spelling), None)
