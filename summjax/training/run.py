"""A neural model's folder, a run or an export: its config and vocabulary, and what may change on resuming."""

import dataclasses
import logging
from pathlib import Path
from typing import Self

from summjax.errors import InputError
from summjax.text.conventions import Conventions
from summjax.text.vocabulary import Vocabulary
from summjax.training.config import Config
from summjax.training.folder import (
    WEIGHTS,
    DataIdentity,
    Manifest,
    differences,
    digest,
    folder_files,
    read_file,
    refuse_changes,
    stored_config,
)

logger = logging.getLogger(__name__)

_VOCABULARY = "vocabulary.txt"
_FIXED_KEYS = {"data.tokens", "data.vocabulary_size", "data.min_count", "data.lowercase", "optimizer.name"}


@dataclasses.dataclass(frozen=True)
class Run:
    folder: Path
    config: Config
    vocabulary: Vocabulary
    conventions: Conventions
    data: DataIdentity

    @classmethod
    def open(cls, folder: Path) -> Self:
        manifest = Manifest.read(folder)
        vocabulary = _read_vocabulary(folder / _VOCABULARY)
        if _digest(vocabulary) != manifest.vocabulary_digest:
            raise InputError(f"{folder / _VOCABULARY}: not the vocabulary that this run was trained with")
        config = Config.parse(*stored_config(folder))
        return cls(folder, config, vocabulary, manifest.conventions, manifest.data)

    def files(self, weights: bytes | None = None) -> dict[str, bytes]:
        """Those of a run or, with `weights`, of an export."""
        weights_digest = None if weights is None else digest(weights)
        manifest = Manifest(self.data, self.conventions, _digest(self.vocabulary), weights_digest)
        others = {_VOCABULARY: "".join(f"{word}\n" for word in self.vocabulary.words).encode()}
        return folder_files(manifest, self.config, others | ({} if weights is None else {WEIGHTS: weights}))

    def check_continues(self, earlier: "Run") -> None:
        """Refuses changes that would make the earlier weights mean something else, and logs the rest."""
        changed, model = differences(earlier.config, self.config), earlier.config.model
        fixed = _FIXED_KEYS | {f"model.{key}" for key, _ in model if key not in model.adjustable}
        refuse_changes(
            self.folder, [changed[key] for key in changed if key in fixed], earlier.data, self.data
        )
        if changed:
            logger.info("Changed since the run last trained: %s", "; ".join(changed.values()))


def _read_vocabulary(path: Path) -> Vocabulary:
    # Not as user input is read: a word may be a NUL or a byte order mark.
    words = read_file(path).decode(errors="replace").replace("\r\n", "\n").removesuffix("\n").split("\n")
    lines: dict[str, int] = {}
    for number, word in enumerate(words, start=1):
        if not word or word in lines:
            cause = f"repeats {word!r} from line {lines[word]}" if word else "is blank"
            raise InputError(f"{path}, line {number}: {cause}")
        lines[word] = number
    return Vocabulary(lines)


def _digest(vocabulary: Vocabulary) -> str:
    return digest("\n".join(vocabulary.words).encode())
