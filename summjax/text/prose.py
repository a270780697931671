"""Detokenizing and truecasing: text with its capitals, and no spaces before punctuation."""

import collections
from collections.abc import Iterable

import regex

from summjax.text.conventions import BRACKET_OF_NAME, has_capitals
from summjax.text.stop_words import STOP_WORDS

_BRACKET_NAME = regex.compile(r"(?i)-[lr][rsc]b-")
_LOOSE_SPACE = regex.compile(
    r"(?<=[(\[`]) | (?=[.,;:!?%)\]](?!\w)|''|'(?:s|m|d|re|ve|ll)\b|n't\b|'(?!\S))|(?<=\p{Sc}) (?=\d)"
)
_WORD = regex.compile(r"(?:\p{L}\.){2,}|\w+")


def detokenized(text: str) -> str:
    """Undoes a Penn Treebank tokenizer, and leaves other text as it is, on one line."""
    text = _BRACKET_NAME.sub(lambda name: BRACKET_OF_NAME[name[0].lower()], " ".join(text.split()))
    return _LOOSE_SPACE.sub("", text).replace("``", '"').replace("''", '"').replace("`", "'")


def capitalized(sentence: str) -> str:
    return _WORD.sub(lambda word: word[0].capitalize() if word[0].islower() else word[0], sentence, count=1)


class Truecaser:
    """How an article usually writes each of its words."""

    def __init__(self, sentences: Iterable[str]) -> None:
        opening, inner = [], collections.Counter[str]()
        for words in map(_WORD.findall, sentences):
            opening += words[:1]
            inner.update(words[1:])
        # A first word's capital may be the sentence's and not the word's, so it counts last.
        self._usual = _by_lower_case([*opening, *sorted(inner, key=inner.__getitem__)]) | {"i": "I"}

    def restore(self, text: str, closest: str) -> str:
        """Gives capitals to a text that has none. Where the sentence `closest` has a word, it decides."""
        if has_capitals(text):
            return text
        usual = collections.ChainMap(_by_lower_case(_WORD.findall(closest)[1:]), self._usual)
        return _WORD.sub(lambda word: usual.get(word[0], word[0]), text)


def _by_lower_case(words: Iterable[str]) -> dict[str, str]:
    return {word.lower(): word for word in words if word.lower() not in STOP_WORDS}
