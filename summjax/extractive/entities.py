"""Named entities without a trained tagger: from capitals, from WordNet, or from Jieba's tags."""

import functools
import itertools
import re
from collections.abc import Iterable

from summjax.metrics.wordnet import spellings
from summjax.text import chinese
from summjax.text.conventions import has_capitals
from summjax.text.stop_words import STOP_WORDS

Entity = tuple[str, ...]

WEEKDAYS_AND_MONTHS = frozenset(
    """monday tuesday wednesday thursday friday saturday sunday january february march april june july august
    september october november december jan feb aug sept oct nov dec""".split()  # noqa: SIM905
)

_NEVER_NAMES = STOP_WORDS | WEEKDAYS_AND_MONTHS
_WORD_OR_MARK = re.compile(r"\w+|\S")
_CHINESE_NAME_TAGS = ("nr", "ns", "nt", "nz")  # People, places, organizations, other proper nouns.


def find_entities(sentences: list[str]) -> list[list[Entity]]:
    """Each sentence's runs of name words, in lower case."""
    text = " ".join(sentences)
    if chinese.is_chinese(text):
        return [_runs(_tagged(sentence)) for sentence in sentences]
    split = [_WORD_OR_MARK.findall(sentence) for sentence in sentences]
    if not has_capitals(text) or text.isupper():
        return [_runs((word, _is_name(word)) for word in map(str.lower, words)) for words in split]
    # A capital at the start of a sentence or a quotation proves nothing.
    names = {
        word
        for words in split
        for before, word in itertools.pairwise(words)
        if word[0].isupper() and (before[0].isalnum() or before in ",-(") and word.lower() not in _NEVER_NAMES
    }
    return [_runs((word.lower(), word in names) for word in words) for words in split]


def _runs(words: Iterable[tuple[str, bool]]) -> list[Entity]:
    groups = itertools.groupby(words, key=lambda pair: pair[1])
    return [tuple(word for word, _ in run) for is_name, run in groups if is_name]


def _tagged(sentence: str) -> Iterable[tuple[str, bool]]:
    import rjieba  # Loads its dictionary, which other text doesn't need.

    tagged = rjieba.tag(chinese.joined(sentence))
    return ((word.lower(), tag.startswith(_CHINESE_NAME_TAGS)) for word, tag in tagged)


@functools.lru_cache(maxsize=2**18)
def _is_name(word: str) -> bool:
    """True unless WordNet knows the word as an ordinary one."""
    if len(word) < 2 or not word.isalpha() or word in _NEVER_NAMES:
        return False
    return all(spelling[0].isupper() for spelling in spellings(word))
