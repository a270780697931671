"""How long an extract may be."""

import dataclasses
import itertools
import math
from typing import NamedTuple

from summjax.base.search_config import first_bytes
from summjax.text.chinese import COUNTED_WORD, WIDE_CHARACTER

DEFAULT_SENTENCES = 3


class Size(NamedTuple):
    words: int
    bytes: int
    """With the line break that parts it from the next sentence."""

    @classmethod
    def of(cls, sentence: str) -> "Size":
        spaced = sentence.isascii() or not WIDE_CHARACTER.search(sentence)
        words = sentence.split() if spaced else COUNTED_WORD.findall(sentence)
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

    def cut(self, sentence: str) -> str:
        """The longest start of `sentence` that fits. A limit in bytes may end it inside a word."""
        words = itertools.islice(COUNTED_WORD.finditer(sentence), int(min(self.words, len(sentence))))
        start = sentence[: max((word.end() for word in words), default=0)]
        return start if self.bytes == math.inf else first_bytes(start, max(int(self.bytes), 0))

    def expected_sentences(self, sentences: list[str]) -> int:
        """How many of `sentences` fit if they are of average length, and at least one."""
        count = min(self.sentences, len(sentences))
        if min(self.words, self.bytes) < math.inf:
            total = Size.of(" ".join(sentences))
            count = min(count, len(sentences) * min(self.words / total.words, self.bytes / total.bytes))
        return max(math.ceil(count), 1)
