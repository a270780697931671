"""METEOR (Banerjee and Lavie 2005), with the greedy alignment and the parameters of NLTK."""

import collections
import functools
from collections.abc import Callable, Sequence

import numpy as np

from summjax.metrics.bootstrap import Samples
from summjax.metrics.stemming import nltk_stem
from summjax.metrics.tokenizers import Tokenizer
from summjax.metrics.wordnet import synonyms

_ALPHA, _BETA, _GAMMA = 0.9, 3, 0.5

_Unmatched = dict[int, str]  # Words by their position.


def meteor(summaries: Sequence[str], references: Sequence[Sequence[str]], tokenize: Tokenizer) -> Samples:
    stem, related = functools.cache(nltk_stem), functools.cache(synonyms)

    def score(summary: list[str], reference: list[str]) -> float:
        ours, theirs = dict(enumerate(summary)), dict(enumerate(reference))
        links = _link(ours, theirs)
        # NLTK looks up the synonyms of the stems, not of the words.
        ours, theirs = ({place: stem(word) for place, word in left.items()} for left in (ours, theirs))
        links |= _link(ours, theirs)
        links |= _link(ours, theirs, related)
        if not links:
            return 0
        chunks = sum(links.get(place - 1) != partner - 1 for place, partner in links.items())
        harmonic_mean = len(links) / (_ALPHA * len(reference) + (1 - _ALPHA) * len(summary))
        return (1 - _GAMMA * (chunks / len(links)) ** _BETA) * harmonic_mean

    scores = [
        max(score(summary, tokenize(text)) for text in texts)
        for summary, texts in zip(map(tokenize, summaries), references, strict=True)
    ]
    return Samples.of_shares(np.array(scores, float))


def _link(
    ours: _Unmatched, theirs: _Unmatched, related: Callable[[str], set[str]] | None = None
) -> dict[int, int]:
    """From the end, links each of our words to the last of theirs that fits, and removes both."""
    places = collections.defaultdict(list)
    for place, word in theirs.items():
        places[word].append(place)
    links, available = {}, set(places)
    for place, word in reversed(list(ours.items())):
        if related and (fitting := related(word) & available):
            word = max(fitting, key=lambda candidate: places[candidate][-1])
        if word in available:
            links[place] = places[word].pop()
            del ours[place], theirs[links[place]]
            if not places[word]:
                available.remove(word)
    return links
