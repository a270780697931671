"""Models run on a split of a corpus, and scored."""

import itertools
import logging
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

from summjax.base.choices import Precision
from summjax.base.errors import InputError, require_positive
from summjax.base.summarizer import Summary
from summjax.data.corpus import Corpus
from summjax.data.files import PathLike, path_list
from summjax.data.records import USUAL_COLUMNS, Columns
from summjax.devices import hosts
from summjax.metrics import check_references, compare
from summjax.metrics.names import choose_metrics, need_triples
from summjax.metrics.protocols import find_protocol
from summjax.runs.loading import load
from summjax.runs.sources import count_seen
from summjax.scoring import load_judges
from summjax.text.conventions import Conventions

if TYPE_CHECKING:
    from summjax.facts.checker import Checker

logger = logging.getLogger(__name__)


def evaluate(
    models: PathLike | Sequence[PathLike],
    data: PathLike,
    *,
    split: str = "test",
    limit: int | None = None,
    protocol: str | None = None,
    metrics: str | Sequence[str] | None = None,
    checker: "PathLike | Checker | None" = None,
    triples: PathLike | None = None,
    columns: Columns = USUAL_COLUMNS,
    precision: Precision | None = None,
    **options: Any,
) -> list[dict[str, Any]]:
    """Each model's scores on a split. Summaries are written in the split's own conventions.

    An option that only some of the models have goes to those. `triples` serve the relation matching
    rates, and any model that reads facts. A model that remembers its training sources gets
    `seen_in_training`: how many of the scored examples are among them.
    """
    scores_triples = need_triples(choose_metrics(metrics, find_protocol(protocol)))
    options |= {} if triples is None else {"triples": triples}
    sources, references = read_split(data, split, limit, columns)
    streams = summarize_with_each(
        models,
        sources,
        references,
        precision,
        options,
        triples_only_for_models=not scores_triples,
        as_published=protocol is not None,
    )
    judges = load_judges(protocol, metrics, checker, triples)  # A mistake above must not cost a download.
    systems = [
        (name, list(hosts.gather(sources, (result.summary for result in stream)))) for name, stream in streams
    ]
    scoring = {"protocol": protocol, "metrics": metrics, "judges": judges}
    return hosts.on_primary(
        lambda: score_systems(systems, sources, references, **scoring), "scoring", lengthy=True
    )


def score_systems(
    systems: list[tuple[str, list[str]]], sources: list[str], references: list[list[str]], **options: Any
) -> list[dict[str, Any]]:
    """`compare` for the summaries of MODELs, which may have been trained on some of the sources."""
    results = compare(systems, references, sources=sources, **options)
    for result in results:
        if (seen := count_seen(result["model"], sources)) is not None:
            result["seen_in_training"] = seen
    return results


def summarize_with_each(
    models: PathLike | Sequence[PathLike],
    sources: list[str],
    references: list[list[str]],
    precision: Precision | None,
    options: dict[str, Any],
    *,
    triples_only_for_models: bool = False,
    as_published: bool = False,
) -> list[tuple[str, Iterator[Summary]]]:
    """Each model's name, and its results for this host's share of the sources."""
    options = dict(options)
    if options.get("tokenized") is None:
        options["tokenized"] = Conventions.detect(sources).tokenized
    # Every model is loaded, and its options checked, before the first one decodes.
    names = path_list(models)
    if not names:
        raise InputError("name at least one model")
    own_sources, own_references = list(hosts.shard(sources)), list(hosts.shard(references))
    kernels = options.pop("kernels", None)
    summarizers = [load(name, precision=precision, kernels=kernels) for name in names]
    summarizers = [each.as_published() if as_published else each for each in summarizers]
    if hosts.count() > 1:  # An identity may take reading all weights.
        hosts.require_same({"models or options": repr([*(each.identity for each in summarizers), options])})
    # Those of every `stream`, and those that each model will refuse.
    for_all = {key for key in options if not any(each.takes(key) for each in summarizers)}
    for_all -= set() if triples_only_for_models else {"triples"}
    streams = [
        each.with_references(own_references).stream(
            own_sources, **{key: value for key, value in options.items() if key in for_all or each.takes(key)}
        )
        for each in summarizers
    ]
    return list(zip(map(str, names), streams, strict=True))


def read_split(
    data: PathLike, split: str, limit: int | None, columns: Columns
) -> tuple[list[str], list[list[str]]]:
    require_positive(limit=limit)
    found = Corpus.open(data, columns).split(split)
    if found.shares_file:
        logger.warning(
            "Scoring only %s, chosen by a hash of each source; --split all takes everything", found
        )
    records = list(itertools.islice(found, limit))
    if not records:
        raise InputError(f"{found}: has no records")
    references = check_references(
        [record.summaries for record in records], place=lambda row: f"{found}, line {records[row].line}"
    )
    return [record.source for record in records], references
