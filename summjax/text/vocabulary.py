"""Words to ids and back."""

from collections.abc import Iterable, Sequence

PAD, UNKNOWN, START, STOP = range(4)
CONTROL_TOKENS = 4


class Vocabulary:
    """Control tokens have ids but no spelling, so no text can turn into one."""

    def __init__(self, words: Iterable[str]) -> None:
        self.words = list(words)
        self.ids = {word: index for index, word in enumerate(self.words, start=CONTROL_TOKENS)}

    def __len__(self) -> int:
        return CONTROL_TOKENS + len(self.words)

    def encode(self, words: Sequence[str]) -> list[int]:
        """Ids in the extended vocabulary: unknown words count on from `len(self)` as they first appear."""
        size, extra = len(self), dict[str, int]()
        return [self.ids.get(word) or extra.setdefault(word, size + len(extra)) for word in words]

    def word(self, index: int) -> str:
        return self.words[index - CONTROL_TOKENS]
