"""How a corpus writes its words, so that any other text can be written the same way."""

import dataclasses
import re
from collections.abc import Sequence
from typing import Self

from summjax.text.tokens import mostly_raw, spread, tokenize, tokenized_evidence

RARE_WORD = "UNK"
"""A corpus's own mark for a word that it has hidden. To a model it is an ordinary word."""

BRACKETS = {"(": "-lrb-", ")": "-rrb-", "[": "-lsb-", "]": "-rsb-", "{": "-lcb-", "}": "-rcb-"}
BRACKET_OF_NAME = {name: bracket for bracket, name in BRACKETS.items()}

_QUOTES = {"“": "``", "”": "''", "‘": "`"}
_ASCII_PUNCTUATION = {"—": "--", "–": "--", "…": "..."}
_DIGIT = re.compile(r"\d")


@dataclasses.dataclass(frozen=True)
class Conventions:
    tokenized: bool = False
    raw_summaries: bool = False  # Although the sources are tokenized.
    lowercase: bool = False
    masked_digits: bool = False
    named_brackets: bool = False
    several_sentences: bool = False

    @classmethod
    def detect(cls, sources: Sequence[str], summaries: Sequence[str] = ()) -> Self:
        sources, summaries = spread(sources), spread(summaries)

        def share(pattern: str) -> float:
            return sum(bool(re.search(pattern, text)) for text in sources) / max(len(sources), 1)

        cased = sum(has_capitals(text) for text in sources)
        tokenized = sum(max(-1, min(tokenized_evidence(text), 1)) for text in sources) > 0
        return cls(
            tokenized=tokenized,
            raw_summaries=tokenized and mostly_raw(summaries),
            lowercase=cased <= len(sources) // 50,
            masked_digits=share(r"(?<!\S)[#.,]*#(?!\S)") > max(10 * share(r"\d"), 0.02),
            named_brackets=share("(?i)-lrb-") > share(r"\("),
            several_sentences=sum("\n" in text.strip() for text in summaries) > len(summaries) // 10,
        )

    def split(self, text: str) -> list[str]:
        """The tokens of one of the corpus's own texts, not yet normalized."""
        return text.split() if self.tokenized else tokenize(text)

    def split_summary(self, text: str) -> list[str]:
        """Like `split`, with a full stop for each line that lacks one, so that sentences stay apart."""
        split = tokenize if self.raw_summaries else self.split
        if not self.several_sentences:
            return split(text)
        tokens = []
        for line in filter(None, map(split, text.splitlines())):
            tokens += [*line, "."] if line[-1][-1].isalnum() else line
        return tokens

    def normalize(self, token: str) -> str:
        """The word that a model trained on this corpus sees for `token`."""
        if token in (RARE_WORD, "<unk>"):
            return RARE_WORD
        if self.tokenized:
            token = _ASCII_PUNCTUATION.get(token, token)
        token = _QUOTES.get(token) or BRACKET_OF_NAME.get(token.lower(), token).replace("’", "'")
        if self.lowercase:
            token = token.lower()
        if self.masked_digits:
            token = _DIGIT.sub("#", token)
        return BRACKETS.get(token, token) if self.named_brackets else token


def has_capitals(text: str) -> bool:
    text = text.replace(RARE_WORD, "")
    return text != text.lower()
