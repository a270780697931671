"""Words to ids and back."""

import logging
from collections.abc import Callable, Iterable, Sequence

logger = logging.getLogger(__name__)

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


class Numbering(dict[str, int]):
    """Numbers tokens as they come. Those with the same form share a number, and each is converted once."""

    def __init__(self, form_of: Callable[[str], str] = str) -> None:
        self._form_of = form_of
        self.forms: dict[str, int] = {}

    def __missing__(self, token: str) -> int:
        number = self[token] = self.forms.setdefault(self._form_of(token), len(self.forms))
        return number


def warn_of_unknown(unknown: int, tokens: int) -> None:
    if unknown > tokens / 10:
        logger.warning(
            f"{unknown / tokens:.0%} of the sources' tokens are unknown to the model's tokenizer; "
            "it may be made for another language"
        )
