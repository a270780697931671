"""What the methods that need no training share: a limit on size, and a preference for early sentences."""

import abc
import functools
from collections.abc import Iterable, Sequence

import numpy as np
from threadpoolctl import ThreadpoolController

from summjax.extractive.budget import Budget
from summjax.extractive.config import SelectionConfig
from summjax.extractive.document import Document
from summjax.extractive.extractor import Extractor
from summjax.metrics.texts import Floats

MAX_SENTENCES = 100_000
MAX_LINKED_SENTENCES = 20_000
"""For methods that keep a byte for each pair of sentences."""

_thread_pools = functools.cache(ThreadpoolController)


class Unsupervised(Extractor):
    own_options = Extractor.own_options | {"position_bias"}
    window = 64
    redundancy = "mmr"
    position_bias = 0.5

    @abc.abstractmethod
    def score(self, document: Document, prior: Floats, config: SelectionConfig, budget: Budget) -> Floats:
        """`prior` weighs each sentence by its position; it is all ones for the plain method."""

    def scores(
        self, documents: Sequence[Document], config: SelectionConfig, budget: Budget
    ) -> Iterable[Floats]:
        default = 0.0 if config.plain else self.position_bias
        bias = default if config.position_bias is None else config.position_bias
        # One step for all documents at a time keeps its code and tables in the processor's cache.
        priors = [_places(each) ** -bias for each in documents]
        for each in documents:
            each.term_counts  # noqa: B018
        with _thread_pools().limit(limits=1, user_api="blas"):  # Waking threads costs more than they save.
            return [self.score(*pair, config, budget) for pair in zip(documents, priors, strict=True)]

    def max_sentences(self, config: SelectionConfig) -> float:
        return MAX_SENTENCES


def _places(document: Document) -> Floats:
    """From 1, within each text. Headings and fragments don't move the next sentence back."""
    counted = document.pickable & ~document.headings
    earlier: Floats = np.cumsum(counted, dtype=float) - counted
    if len(document.texts) == 1:
        return earlier + 1
    return earlier - earlier[np.arange(len(document)) - document.positions] + 1
