"""Each source's graph, as a model's side input."""

import json
import logging
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np

from summjax.data.config import DataConfig
from summjax.data.corpus import Corpus
from summjax.data.files import as_path
from summjax.data.side_inputs import SideInputs
from summjax.knowledge.graph_store import GraphStore, read_with_graphs
from summjax.text.conventions import Conventions
from summjax.text.surface import Source

logger = logging.getLogger(__name__)

_TEN_WORDS = re.compile(r"(\S+(?: \S+){2}) (\S+ \S+) (\S+(?: \S+){4})")


class GraphInputs(SideInputs):
    options = frozenset({"triples"})

    def store(self, corpus: Corpus, config: DataConfig) -> GraphStore:
        return GraphStore.prepare(corpus, config)

    def read(
        self,
        texts: Iterable[str],
        conventions: Conventions,
        config: DataConfig,
        tokenized: bool | None,
        **options: Any,
    ) -> Iterator[tuple[Source, np.ndarray]]:
        """Without `triples`, those that were supplied for training serve for the texts that they cover."""
        triples = options.get("triples")
        if triples is None and (triples := config.triples) and not as_path(triples).exists():
            logger.warning("%s, which held the triples in training, is not there; parsing the texts", triples)
            triples = None
        config = config.model_copy(update={"triples": triples and str(triples)})
        for source, graph in read_with_graphs(texts, conventions, config, tokenized):
            yield source, graph.edges

    def options_for_random_words(self, texts: list[str], folder: Path) -> dict[str, Any]:
        """Every ten words make a triple."""
        triples = folder / "triples.jsonl"
        with triples.open("w", encoding="utf-8") as file:
            for text in texts:
                spans = [[[each.span(part)] for part in (1, 2, 3)] for each in _TEN_WORDS.finditer(text)]
                print(json.dumps({"source": text, "spans": spans}), file=file)
        return {"triples": triples}
