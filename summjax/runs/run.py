"""A neural model's folder, a run or an export: its config and vocabulary, and what may change on resuming."""

import dataclasses
import json
import logging
from pathlib import Path
from typing import Self

from summjax.base.errors import InputError
from summjax.pretrained.codec import Codec, CodecConfig, PlainCodec, PlainCodecConfig
from summjax.pretrained.hub import located
from summjax.runs.config import Config
from summjax.runs.folder import (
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
from summjax.text.conventions import Conventions
from summjax.text.vocabulary import Vocabulary

logger = logging.getLogger(__name__)

_VOCABULARY, _TOKENIZER, _CODEC = "vocabulary.txt", "tokenizer.json", "tokenizer_settings.json"
_FIXED_KEYS = {
    "pretrained",
    "data.tokens",
    "data.vocabulary_size",
    "data.min_count",
    "data.lowercase",
    "optimizer.name",
}


@dataclasses.dataclass(frozen=True)
class Run:
    folder: Path
    config: Config
    vocabulary: Vocabulary
    conventions: Conventions
    data: DataIdentity
    codec: PlainCodec | None = None
    """A pretrained model's tokenizer, in place of the vocabulary."""

    @property
    def vocabulary_size(self) -> int:
        return self.codec.vocabulary_size if self.codec else len(self.vocabulary)

    @classmethod
    def open(cls, folder: Path) -> Self:
        manifest, config = Manifest.read(folder), Config.parse(*stored_config(folder))
        vocabulary = Vocabulary([])
        codec: PlainCodec | None = None
        if config.pretrained:
            tokenizer, settings = (read_file(folder / name) for name in (_TOKENIZER, _CODEC))
            if digest(tokenizer + settings) != manifest.vocabulary_digest:
                raise InputError(f"{folder / _TOKENIZER}: not the tokenizer that this run was trained with")
            values = json.loads(settings), str(folder / _CODEC)
            if config.task == "classify":
                codec = PlainCodec(tokenizer, PlainCodecConfig.parse(*values))
            else:
                codec = Codec(tokenizer, CodecConfig.parse(*values))
        elif _digest(vocabulary := _read_vocabulary(folder / _VOCABULARY)) != manifest.vocabulary_digest:
            raise InputError(f"{folder / _VOCABULARY}: not the vocabulary that this run was trained with")
        return cls(folder, config, vocabulary, manifest.conventions, manifest.data, codec)

    def files(self, weights: bytes | None = None) -> dict[str, bytes]:
        """Those of a run or, with `weights`, of an export."""
        if self.codec:
            others = codec_files(self.codec)
            spelling = digest(b"".join(others.values()))
        else:
            others = {_VOCABULARY: "".join(f"{word}\n" for word in self.vocabulary.words).encode()}
            spelling = _digest(self.vocabulary)
        manifest = Manifest(self.data, self.conventions, spelling, digest(weights) if weights else None)
        return folder_files(manifest, self.config, others | ({WEIGHTS: weights} if weights else {}))

    def check_continues(self, earlier: "Run") -> None:
        """Refuses changes that would make the earlier weights mean something else, and logs the rest."""
        changed, model = differences(earlier.config, self.config), earlier.config.model
        fixed = _FIXED_KEYS | {f"model.{key}" for key, _ in model if key not in model.adjustable}
        if _same_folder(earlier.config.pretrained, self.config.pretrained):
            fixed.remove("pretrained")
        refuse_changes(
            self.folder, [changed[key] for key in changed if key in fixed], earlier.data, self.data
        )
        if changed:
            logger.info("Changed since the run last trained: %s", "; ".join(changed.values()))


def _same_folder(before: str | None, now: str | None) -> bool:
    """A run may hold a relative path, or the folder may have moved since."""
    if not (before and now and Path(now).is_absolute()):
        return False
    moved = Path(before).is_absolute() and not Path(before).exists() and Path(before).name == Path(now).name
    return moved or located(before) == now


def codec_files(codec: PlainCodec) -> dict[str, bytes]:
    return {_TOKENIZER: codec.saved_tokenizer, _CODEC: codec.config.model_dump_json().encode()}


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
