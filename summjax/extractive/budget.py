"""How long an extract may be."""

import dataclasses
import itertools
import math
from typing import NamedTuple

import regex

from summjax.text.tokens import IDEOGRAPH

DEFAULT_SENTENCES = 3

_SPACED_WORD = regex.compile(r"[^\s\x1c-\x1f]+")
_RAW_WORD = regex.compile(rf"(?V1){IDEOGRAPH}|[[^\s\x1c-\x1f]--{IDEOGRAPH}]+")


class Size(NamedTuple):
    words: int
    bytes: int
    """With the line break that parts it from the next sentence."""

    @classmethod
    def of(cls, sentence: str, tokenized: bool) -> "Size":
        """Words lie between spaces; in raw Chinese, each character is one."""
        spaced = tokenized or sentence.isascii()
        words = sentence.split() if spaced else _RAW_WORD.findall(sentence)
        return cls(len(words), len(sentence.encode(errors="replace")) + 1)


@dataclasses.dataclass(frozen=True)
class Budget:
    """All three limits hold at once. One that is not set is infinite."""

    sentences: float = DEFAULT_SENTENCES
    words: float = math.inf
    bytes: float = math.inf

    def holds(self, size: Size) -> bool:
        return size.words <= self.words and size.bytes <= self.bytes + 1

    def after(self, size: Size) -> "Budget":
        return Budget(self.sentences - 1, self.words - size.words, self.bytes - size.bytes)

    def cut(self, sentence: str, tokenized: bool) -> str:
        """The longest start of `sentence` that fits and ends with a whole word."""
        words = (_SPACED_WORD if tokenized else _RAW_WORD).finditer(sentence)
        ends = [word.end() for word in itertools.islice(words, int(min(self.words, len(sentence))))]
        room = len(self.cut_bytes(sentence))
        return sentence[: max((end for end in ends if end <= room), default=0)]

    def cut_bytes(self, sentence: str) -> str:
        encoded = sentence.encode(errors="replace")
        return encoded[: int(max(min(self.bytes, len(encoded)), 0))].decode(errors="ignore")

    def expected_sentences(self, sentences: list[str], tokenized: bool) -> int:
        """How many of `sentences` fit if they are of average length, and at least one."""
        count = min(self.sentences, len(sentences))
        if min(self.words, self.bytes) < math.inf:
            total = Size.of(" ".join(sentences), tokenized)
            count = min(count, len(sentences) * min(self.words / total.words, self.bytes / total.bytes))
        return max(math.ceil(count), 1)
