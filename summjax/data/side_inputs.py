"""What a model reads of a source beside its ids, such as a graph or a tagger's scores."""

import abc
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np

from summjax.data.config import DataConfig
from summjax.data.corpus import Corpus
from summjax.data.store import TokenStore
from summjax.text.conventions import Conventions
from summjax.text.surface import Source


class SideInputs(abc.ABC):
    """A model's config supplies one as `side_inputs`. Its sources then come `Structured`."""

    options: frozenset[str] = frozenset()
    """The options of a summarizer that go to `read`."""

    @abc.abstractmethod
    def store(self, corpus: Corpus, config: DataConfig) -> TokenStore:
        """For training. Its pairs have `structures`."""

    @abc.abstractmethod
    def read(
        self,
        texts: Iterable[str],
        conventions: Conventions,
        config: DataConfig,
        tokenized: bool | None,
        **options: Any,
    ) -> Iterator[tuple[Source, np.ndarray]]:
        """For summarizing. Each array has a slice for each of the source's words."""

    def options_for_random_words(self, texts: list[str], folder: Path) -> dict[str, Any]:
        """For benchmarks: those with which `read` finds as much in `texts` as it would in news."""
        return {}
