"""Each source's graph as a model's side input. Those of a corpus are made once and kept beside its tokens."""

import dataclasses
import functools
import itertools
import json
import logging
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, Self

import numpy as np

from summjax.base.cache import built_once
from summjax.data.config import DataConfig
from summjax.data.corpus import Corpus, Split
from summjax.data.files import as_path
from summjax.data.side_inputs import SideInputs
from summjax.data.store import Pairs, TokenStore, usable_summaries
from summjax.data.structures import Structures
from summjax.knowledge.extraction import fingerprint, mentions
from summjax.knowledge.graph import Graph, token_graph
from summjax.text.conventions import Conventions
from summjax.text.surface import Source

logger = logging.getLogger(__name__)

_TEN_WORDS = re.compile(r"(\S+(?: \S+){2}) (\S+ \S+) (\S+(?: \S+){4})")
_LAYOUT = 1  # Raise when the graphs or their files change.


class GraphInputs(SideInputs):
    options = frozenset({"triples"})

    def store(self, corpus: Corpus, config: DataConfig) -> TokenStore:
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


def read_with_graphs(
    texts: Iterable[str], conventions: Conventions, config: DataConfig, tokenized: bool | None
) -> Iterator[tuple[Source, Graph]]:
    """Training and summarizing both read their texts here."""
    limit, (texts, parsed) = config.max_source_length, itertools.tee(texts)
    for text, found in zip(texts, mentions(parsed, supplied=config.triples, max_words=limit), strict=True):
        source = Source.read(text, conventions, limit, tokenized)
        yield source, token_graph(text, source, found, config.edges_per_token)


class GraphStore(TokenStore):
    """Each of its pairs has the graph of its source."""

    _corpus: Corpus
    _config: DataConfig

    @classmethod
    def prepare(cls, corpus: Corpus, config: DataConfig) -> Self:
        store = super().prepare(corpus, config)
        store._corpus, store._config = corpus, config
        return store

    def pairs(self, split: str) -> Pairs | None:
        if (pairs := super().pairs(split)) is None:
            return None
        records, config = self._corpus.split(split), self._config
        recipe = fingerprint(config.triples), config.max_source_length, config.edges_per_token
        key = _LAYOUT, self.digest, records.fingerprint(), recipe
        build = functools.partial(_build, records, self.conventions, config)
        folder, counts = built_once("graphs", key, build)
        logger.log(
            logging.WARNING if counts["cut"] + counts["empty"] > len(pairs) / 2 else logging.INFO,
            f"{split}: graphs average {counts['edges'] / len(pairs):,.0f} edges; {counts['empty']:,} have "
            f"none, and {counts['cut']:,} were cut to fit data.edges_per_token, {config.edges_per_token}",
        )
        structures = Structures.open(folder / "edges", (config.edges_per_token, 2))
        return dataclasses.replace(pairs, structures=structures)


def _build(split: Split, conventions: Conventions, config: DataConfig, folder: Path) -> dict[str, int]:
    logger.info("Making the graphs of %s", split)
    counts = {"edges": 0, "empty": 0, "cut": 0}

    def of_each_pair() -> Iterator[np.ndarray]:
        records, again = itertools.tee(filter(usable_summaries, split))
        graphs = read_with_graphs((each.source for each in again), conventions, config, conventions.tokenized)
        for record, (_, graph) in zip(records, graphs, strict=True):
            edges = int(np.count_nonzero(graph.edges[..., 1]))
            for _ in usable_summaries(record):
                counts["edges"] += edges
                counts["empty"] += not edges
                counts["cut"] += graph.cut
                yield graph.edges

    Structures.write(folder / "edges", of_each_pair())
    return counts
