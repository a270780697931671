"""Between text and our ids, with a pretrained model's tokenizer."""

import copy
import re
from collections.abc import Sequence
from typing import Self

import numpy as np
from pydantic import NonNegativeInt, PositiveInt

from summjax.base.errors import InputError
from summjax.base.settings import Settings
from summjax.pretrained.tokenizer import FILE, Tokenizer
from summjax.text.vocabulary import CONTROL_TOKENS, PAD, START, STOP, UNKNOWN

# transformers' clean-up of spaces, in its order.
_LOOSE_SPACES = (r" ([.?!,])", r" (') ", r" (n't|'m|'s|'ve|'re)")
_LOOSE_SPACES_FOR_READERS = (*_LOOSE_SPACES[:2], rf"{_LOOSE_SPACES[2]}\b")  # Not before 'stop' or 'real'.


class PlainCodecConfig(Settings):
    vocabulary_size: PositiveInt


class PlainCodec:
    """What a run keeps of a tokenizer. An encoder needs no more: it reads the tokenizer's own ids."""

    def __init__(self, tokenizer: bytes, config: PlainCodecConfig) -> None:
        self.saved_tokenizer, self.config, self.vocabulary_size = tokenizer, config, config.vocabulary_size


class CodecConfig(PlainCodecConfig):
    """All that a `Codec` needs besides tokenizer.json. The ids are the tokenizer's."""

    pad: NonNegativeInt
    end: NonNegativeInt
    prefix: str = ""
    clean_spaces: bool = False


class Codec(PlainCodec):
    """Our ids are the tokenizer's, except that its control tokens trade places to get our control ids."""

    config: CodecConfig

    def __init__(self, tokenizer: bytes, config: CodecConfig) -> None:
        super().__init__(tokenizer, config)
        self._tokenizer = Tokenizer(tokenizer)
        frame = self._tokenizer.encode([""], framed=True)[0].ids
        opening = [index for index in frame if index != config.end]
        # With no token to open a text, the last one stands in: it is one that models never write.
        start = opening[0] if opening else config.vocabulary_size - 1
        controls = {PAD: config.pad, UNKNOWN: self._tokenizer.id_of("<unk>"), START: start, STOP: config.end}
        if len(set(controls.values()) & set(range(config.vocabulary_size))) < CONTROL_TOKENS:
            raise InputError(f"{FILE} must have <unk>, and tokens of their own for padding and for the end")
        self.order = np.arange(config.vocabulary_size)
        """The tokenizer's id for each of ours."""
        for ours, theirs in controls.items():
            places = [ours, int(np.flatnonzero(self.order == theirs)[0])]
            self.order[places] = self.order[places[::-1]]
        self._ours = np.argsort(self.order).astype(np.int32)
        self._opening, self._closing = self.ours(opening), [STOP] * (config.end in frame)
        self._prefix = self.pieces([config.prefix.rstrip()])[0]

    def with_prefix(self, prefix: str) -> Self:
        other = copy.copy(self)
        other.config = self.config.model_copy(update={"prefix": f"{prefix.strip()} ".lstrip()})
        other._prefix = self.pieces([prefix.strip()])[0]
        return other

    def ours(self, theirs: Sequence[int]) -> list[int]:
        return self._ours[list(theirs)].tolist()

    def pieces(self, texts: Sequence[str]) -> list[list[int]]:
        """With no prefix and no frame. No text becomes a control token, or one that the model lacks."""
        last = self.vocabulary_size - 1
        encoded = (np.array(each.ids, int) for each in self._tokenizer.encode(texts, framed=False))
        known = (np.where(ids > last, UNKNOWN, self._ours[np.minimum(ids, last)]) for ids in encoded)
        return [np.where(ids < CONTROL_TOKENS, UNKNOWN, ids).tolist() for ids in known]

    def source_pieces(self, texts: Sequence[str]) -> list[list[int]]:
        space = " " * self.config.prefix.endswith(" ")
        return self.pieces([space + text.strip() if text.strip() else "" for text in texts])

    def room(self, limit: int) -> int:
        """How many of a source's own tokens fit beside the prefix and the frame."""
        taken = len(self._opening + self._prefix + self._closing)
        if limit <= taken:
            raise InputError(
                f"a source limit of {limit} tokens leaves no room beside the model's own {taken}"
            )
        return limit - taken

    def framed(self, pieces: list[int]) -> list[int]:
        return self._opening + self._prefix + pieces + self._closing

    def targets(self, texts: Sequence[str]) -> list[list[int]]:
        """What the decoder is to write, without the STOP that batches add. An empty text has no ids."""
        one_line = [" ".join(text.split()) for text in texts]
        return [self._opening + ids if ids else [] for ids in self.pieces(one_line)]

    def text(self, ids: Sequence[int], tokenized: bool | None = None, unknown: str = "") -> str:
        """A `tokenized` text keeps the spaces before its punctuation. `unknown` spells the unknown token."""
        text = self._tokenizer.decode(
            self.order[list(ids)].tolist(), self.order[UNKNOWN] if unknown else None
        )
        text = text.replace("<unk>", unknown) if unknown else text
        if self.config.clean_spaces and not self._tokenizer.merges_bytes and not tokenized:
            for pattern in _LOOSE_SPACES_FOR_READERS if unknown else _LOOSE_SPACES:
                text = re.sub(pattern, r"\1", text)
        return text.strip()

    def tokens(self, ids: Sequence[int]) -> list[str]:
        return [self._tokenizer.token(index) for index in self.order[list(ids)].tolist()]
