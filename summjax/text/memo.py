"""A function of single words, remembered. Most words of a text have come before."""

from collections.abc import Callable
from typing import TypeVar

T = TypeVar("T")

_LONGEST_WORD = 40


class WordMemo(dict[str, T]):
    """Looked up as a dictionary, which is several times as fast as any call."""

    def __init__(self, function: Callable[[str], T], most_words: int = 100_000) -> None:
        self._function, self._most_words = function, most_words

    def __missing__(self, word: str) -> T:
        result = self._function(word)
        if len(word) <= _LONGEST_WORD:
            if len(self) >= self._most_words:
                self.clear()
            self[word] = result
        return result
