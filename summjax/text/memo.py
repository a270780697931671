"""A function of single words, remembered. Most words of a text have come before."""

from collections.abc import Callable
from typing import TypeVar

T = TypeVar("T")

_MOST_WORDS, _LONGEST_WORD = 100_000, 30


class WordMemo(dict[str, T]):
    """Looked up as a dictionary, which is several times as fast as any call."""

    def __init__(self, function: Callable[[str], T]) -> None:
        self._function = function

    def __missing__(self, word: str) -> T:
        result = self._function(word)
        if len(word) <= _LONGEST_WORD:
            if len(self) >= _MOST_WORDS:
                self.clear()
            self[word] = result
        return result
