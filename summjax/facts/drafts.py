"""A claim in the making: words of parsed sentences, and new ones."""

import itertools
import random
from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

from summjax.text.prose import capitalized, detokenized

if TYPE_CHECKING:
    from spacy.tokens import Token

_DELETED_SHARE = 0.8  # Of noise. The rest doubles a word.
_DECISIVE = frozenset({"not", "n't", "n’t", "no", "never", "without"})


class Draft(NamedTuple):
    words: Sequence["Token | str"]
    edited: range = range(0)
    """The places that decide its label."""

    @classmethod
    def replacing(
        cls, words: Sequence["Token"], start: int, stop: int, new: Sequence["Token | str"]
    ) -> "Draft":
        return cls([*words[:start], *new, *words[stop:]], range(start, start + max(len(new), 1)))

    @property
    def text(self) -> str:
        pairs = itertools.pairwise([*self.words, ""])
        return capitalized(detokenized("".join(f"{word}{_gap(word, after)}" for word, after in pairs)))

    def in_present(self) -> "Draft":
        """Summaries report speech in the present tense."""
        return self._replace(words=["says" if _is_said(word) else word for word in self.words])

    def with_noise(self, rate: float, chance: random.Random) -> "Draft":
        """Deletes or doubles words, but none that the label may rest on."""
        words: list[Token | str] = []
        for place, word in enumerate(self.words):
            safe = not (
                place in self.edited or isinstance(word, str) or word.ent_type or word.lower_ in _DECISIVE
            )
            if not (safe and chance.random() < rate):
                words.append(word)
            elif chance.random() >= _DELETED_SHARE:
                words += [word, word]
        return Draft(words)


def _is_said(word: "Token | str") -> bool:
    return not isinstance(word, str) and word.text == "said" and word.tag_ == "VBD"


def _gap(word: "Token | str", after: "Token | str") -> str:
    if isinstance(word, str) or isinstance(after, str):
        return " "
    if after.doc is word.doc and after.i == word.i + 1:
        return word.whitespace_
    opens = word.is_left_punct and not word.whitespace_
    closes = after.is_right_punct and after.i and not after.nbor(-1).whitespace_
    return "" if opens or closes else " "
