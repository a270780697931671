"""The summarizer of a model that reads each source's graph."""

import logging
from collections.abc import Iterator
from typing import Any

from summjax.data.config import DataConfig
from summjax.data.files import PathLike, as_path
from summjax.knowledge.graph_store import read_with_graphs
from summjax.summarizers.batching import Row
from summjax.summarizers.neural import NeuralSummarizer
from summjax.text.surface import Source

logger = logging.getLogger(__name__)


class GraphSummarizer(NeuralSummarizer):
    own_options = frozenset({"triples"})

    def __init__(self, data: DataConfig, *arguments: Any) -> None:
        super().__init__(*arguments)
        self._data = data

    def _read(
        self, texts: Iterator[str], tokenized: bool | None, triples: PathLike | None = None
    ) -> Iterator[tuple[Source, list[Row]]]:
        """Without `triples`, those that were supplied for training serve for the texts that they cover."""
        if triples is None and (triples := self._data.triples) and not as_path(triples).exists():
            logger.warning("%s, which held the triples in training, is not there; parsing the texts", triples)
            triples = None
        data = self._data.model_copy(update={"triples": triples and str(triples)})
        for source, graph in read_with_graphs(texts, self.conventions, data, tokenized):
            ids = self.vocabulary.encode(source.words)
            yield source, [Row(ids, source.truncated, source.shows_everything, graph.edges)] if ids else []
