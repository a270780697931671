"""A text as the neural selectors read it: words, how the text uses each, and features of each sentence."""

import itertools
from collections.abc import Callable

import numpy as np

from summjax.data.sentence_examples import FlatDocuments
from summjax.extractive.document import Document, stem
from summjax.extractive.features import Feature, Features
from summjax.text.stop_words import STOP_WORDS
from summjax.text.vocabulary import Numbering

# Each with its usual value and spread in news, roughly. Stored runs depend on these, and on their order.
_FEATURES: dict[Feature, tuple[float, float]] = {
    "position": (7, 3),
    "relative_position": (0.5, 0.3),
    "first": (0, 0.5),
    "lexrank": (-1.5, 1),
    "log_terms": (2, 0.7),
    "frequency": (0.5, 0.25),
    "thematic": (0.3, 0.25),
    "centrality": (0.5, 0.25),
    "connectivity": (0.6, 0.6),
    "title_overlap": (0.1, 0.25),
    "novelty": (0.15, 0.25),
    "cue": (0, 1),
    "number": (0, 1),
    "date": (0, 1),
    "quotation": (0, 1),
    "question": (0, 1),
}
_CENTRES, _SPREADS = np.array(list(_FEATURES.values())).T
_LARGEST_FEATURE = 8
_COUNT_EDGES = (1, 2, 3, 5, 9)
_OPENING_SENTENCES = 3


def model_inputs(text: Document, max_sentences: int, id_of: Callable[[str], int]) -> FlatDocuments:
    """The first sentences. Their marks and features take the whole text into account."""
    features = Features(text)
    table = (features.table(list(_FEATURES)) - _CENTRES) / _SPREADS
    lengths, words = features.length(), list(itertools.chain.from_iterable(text.words))
    opening = lengths[np.cumsum(features.long()) - features.long() < _OPENING_SENTENCES].sum()
    read = lengths[:max_sentences].sum()
    return FlatDocuments(
        np.fromiter(map(id_of, words), np.int32, read),
        _marks(words, opening)[:read],
        lengths[:max_sentences].astype(np.int32),
        table[:max_sentences].clip(-_LARGEST_FEATURE, _LARGEST_FEATURE).astype(np.float16),
        np.array([min(len(text), max_sentences)], np.int32),
    )


def _marks(words: list[str], opening: int) -> np.ndarray:
    """How often the text has a word's stem, whether it is new here, and whether the opening has it."""
    numbering = Numbering(lambda word: "" if word in STOP_WORDS else stem(word))
    terms = np.fromiter(map(numbering.__getitem__, words), np.int64, len(words))
    _, firsts, counts = np.unique(terms, return_index=True, return_counts=True)
    often = np.searchsorted(_COUNT_EDGES, counts, side="right")
    marks = (4 * often + 2 * (firsts < opening))[terms] + (firsts[terms] == np.arange(len(terms)))
    return (marks * (terms != numbering.forms.get(""))).astype(np.uint8)
