"""The lead baseline: the start of the source, as written."""

import math
from collections.abc import Iterable, Iterator, Sequence

from summjax.extractive.budget import DEFAULT_SENTENCES, Budget, Size
from summjax.extractive.config import SelectionConfig
from summjax.extractive.document import Document
from summjax.extractive.extractor import Extractor
from summjax.metrics.texts import Floats


class Lead(Extractor):
    """The first sentences: the baseline to beat on news.

    Of several texts, it takes each one's first sentence, then each one's second.
    """

    redundancy = "none"
    divides_run_ons = skips_headings = False

    def scores(
        self, documents: Sequence[Document], config: SelectionConfig, budget: Budget
    ) -> Iterable[Floats]:
        return (1 / (document.positions + 1) for document in documents)

    def _default_sentences(self, limits: dict[str, int]) -> float:
        return math.inf if "max_bytes" in limits else DEFAULT_SENTENCES

    def _fill(
        self, document: Document, offered: Iterator[int], picks: list[int], budget: Budget
    ) -> tuple[dict[int, str], bool]:
        """A prefix skips nothing: the first sentence that is too long is cut, and ends the summary."""
        lines: dict[int, str] = {}
        for index in offered:
            sentence = document.sentences[index]
            size = Size.of(sentence)
            if not budget.holds(size):
                if start := budget.cut(sentence):
                    lines[index] = start
                return lines, True
            picks.append(index)
            lines[index], budget = sentence, budget.after(size)
            if not budget.sentences:
                break
        return lines, False
