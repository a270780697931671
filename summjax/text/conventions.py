"""How a corpus writes its words, so that any other text can be written the same way."""

import dataclasses
import functools
import re
from collections.abc import Callable, Sequence
from typing import Literal, Self

from summjax.text import chinese, subwords
from summjax.text.scripts import common_scripts
from summjax.text.tokens import mostly_raw, spread, tokenize, tokenized_by_bulk

TokenKind = Literal["auto", "characters", "words", "subwords"]

RARE_WORD = "UNK"
"""A corpus's own mark for a word that it has hidden. To a model it is an ordinary word."""

BRACKETS = {"(": "-lrb-", ")": "-rrb-", "[": "-lsb-", "]": "-rsb-", "{": "-lcb-", "}": "-rcb-"}
BRACKET_OF_NAME = {name: bracket for bracket, name in BRACKETS.items()}

_QUOTES = {"“": "``", "”": "''", "‘": "`"}
_ASCII_PUNCTUATION = {"—": "--", "–": "--", "…": "..."}
DIGIT = re.compile(r"\d")


@dataclasses.dataclass(frozen=True)
class Conventions:
    tokenized: bool = False
    raw_summaries: bool = False  # Although the sources are tokenized.
    lowercase: bool = False
    masked_digits: bool = False
    named_brackets: bool = False
    several_sentences: bool = False
    chinese_words: bool = False  # Raw Chinese is divided into words, not characters.
    chinese_script: chinese.Script | None = None  # None if the corpus has both, or neither.
    subwords: str | None = dataclasses.field(default=None, repr=False)  # The SentencePiece model.
    scripts: Sequence[str] = dataclasses.field(default=(), compare=False)  # Of the sources, if recorded.

    def __post_init__(self) -> None:
        if self.subwords is not None:
            subwords.processor(self.subwords)

    @classmethod
    def detect(cls, sources: Sequence[str], summaries: Sequence[str] = ()) -> Self:
        sources, summaries = spread(sources), spread(summaries)

        def share(pattern: str) -> float:
            return sum(bool(re.search(pattern, text)) for text in sources) / max(len(sources), 1)

        cased = sum(has_capitals(text) for text in sources)
        tokenized = sum(max(-1, min(tokenized_by_bulk(text), 1)) for text in sources) > 0
        scripts = list(filter(None, map(chinese.script_of, filter(chinese.is_chinese, sources))))
        one_script = (script for script in set(scripts) if scripts.count(script) > 0.9 * len(scripts))
        return cls(
            tokenized=tokenized,
            raw_summaries=tokenized and mostly_raw(summaries),
            lowercase=cased <= len(sources) // 50,
            masked_digits=share(r"(?<!\S)[#.,]*#(?!\S)") > max(10 * share(r"\d"), 0.02),
            named_brackets=share("(?i)-lrb-") > share(r"\("),
            several_sentences=sum("\n" in text.strip() for text in summaries) > len(summaries) // 10,
            chinese_script=next(one_script, None),
            scripts=sorted(common_scripts(text[:100] for text in sources)),
        )

    @property
    def names(self) -> list[str]:
        """Of those that hold."""
        return [name for name, holds in vars(self).items() if holds is True]

    def with_tokens(self, kind: TokenKind, sources: Sequence[str], summaries: Sequence[str]) -> Self:
        """These conventions of a corpus, changed so that its Chinese becomes that kind of token."""

        def mostly(holds: Callable[[str], bool], texts: Sequence[str]) -> bool:
            return 2 * sum(map(holds, spread(texts))) > len(spread(texts))

        replace, in_words = functools.partial(dataclasses.replace, self), mostly(chinese.is_in_words, sources)
        if kind == "auto":  # The corpus's own tokens must stay as they are: stored runs depend on them.
            return replace(chinese_words=in_words and self.tokenized and not self.raw_summaries)
        if not mostly(chinese.is_chinese, sources):
            has_chinese = any(map(chinese.WIDE_CHARACTER.search, spread(sources)))
            return replace(chinese_words=kind != "characters" and has_chinese)
        if kind != "characters" and in_words and mostly(chinese.is_in_words, summaries):
            return replace(tokenized=True, raw_summaries=False, chinese_words=True)
        return replace(tokenized=False, raw_summaries=False, chinese_words=kind != "characters")

    def split(self, text: str) -> list[str]:
        """The tokens of one of the corpus's own texts, not yet normalized."""
        return text.split() if self.tokenized else self.split_raw(text)

    def split_raw(self, text: str) -> list[str]:
        return tokenize(chinese.joined(text), chinese_words=True) if self.chinese_words else tokenize(text)

    def split_summary(self, text: str, split: Callable[[str], list[str]] | None = None) -> list[str]:
        """Like `split`, with a full stop for each line that lacks one, so that sentences stay apart."""
        split = split or (self.split_raw if self.raw_summaries else self.split)
        if not self.several_sentences:
            return split(text)
        tokens = []
        for line in filter(str.strip, text.splitlines()):
            tokens += [*split(line), "."] if line.rstrip()[-1].isalnum() else split(line)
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
            token = DIGIT.sub("#", token)
        return BRACKETS.get(token, token) if self.named_brackets else token

    def pieces(self, word: str) -> list[str]:
        """A model's tokens for a normalized word."""
        return [word] if self.subwords is None or word == RARE_WORD else subwords.pieces(word, self.subwords)


def has_capitals(text: str) -> bool:
    text = text.replace(RARE_WORD, "")
    return text != text.lower()
