"""What users call. JAX is imported only by the calls that need it."""

import itertools
import logging
import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from summjax.base.choices import Precision
from summjax.base.errors import InputError
from summjax.base.summarizer import Summary
from summjax.data.corpus import Corpus
from summjax.data.files import PathLike, as_path, path_list
from summjax.data.records import USUAL_COLUMNS, Columns
from summjax.devices import hosts
from summjax.facts.checker import Verdict
from summjax.metrics import check_references, compare
from summjax.metrics.names import choose_metrics, need_triples
from summjax.metrics.protocols import find_protocol
from summjax.runs.loading import load, load_checker
from summjax.scoring import load_judges
from summjax.text.conventions import Conventions

if TYPE_CHECKING:
    from summjax.facts.checker import Checker
    from summjax.runs.config import Config

logger = logging.getLogger(__name__)


def train(
    config: "PathLike | Config",
    data: PathLike,
    run: PathLike,
    *,
    steps: int | None = None,
    minutes: float | None = None,
    overrides: Mapping[str, Any] | Iterable[str] = (),
    columns: Columns = USUAL_COLUMNS,
    devices: int | None = None,
) -> dict[str, Any]:
    """Trains `run`, or resumes it, until it has `steps` in all or this call has taken `minutes`."""
    if steps is not None and not 0 < steps < 2**31:
        raise InputError(f"steps must be from 1 to {2**31 - 1}, not {steps}")
    if minutes is not None and not 0 < minutes < math.inf:
        raise InputError(f"minutes must be above 0, not {minutes}")
    corpus, folder = Corpus.open(data, columns), as_path(run)

    from summjax.extractive.learners import LEARNERS
    from summjax.runs.config_files import read_config

    recipe = read_config(config, overrides)
    if recipe.model_name in LEARNERS:
        from summjax.training.fitting import fit_run

        return fit_run(recipe, corpus, folder)

    from summjax.devices.runtime import prepare_process
    from summjax.training.finetuning import complete_config
    from summjax.training.prepare import train_run

    prepare_process()
    return train_run(complete_config(recipe), corpus, folder, steps, minutes, devices)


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
    rates, and any model that reads facts.
    """
    scores_triples = need_triples(choose_metrics(metrics, find_protocol(protocol)))
    options |= {} if triples is None else {"triples": triples}
    sources, references = read_split(data, split, limit, columns)
    streams = summarize_with_each(
        models, sources, references, precision, options, triples_only_for_models=not scores_triples
    )
    judges = load_judges(protocol, metrics, checker, triples)  # A mistake above must not cost a download.
    systems = [
        (name, list(hosts.collect(sources, (result.summary for result in stream))))
        for name, stream in streams
    ]
    return hosts.on_first(
        lambda: compare(
            systems, references, protocol=protocol, metrics=metrics, sources=sources, judges=judges
        ),
        "scoring",
        lengthy=True,
    )


def summarize_with_each(
    models: PathLike | Sequence[PathLike],
    sources: list[str],
    references: list[list[str]],
    precision: Precision | None,
    options: dict[str, Any],
    *,
    triples_only_for_models: bool = False,
) -> list[tuple[str, Iterator[Summary]]]:
    """Each model's name, and its results for this host's share of the sources."""
    if options.get("tokenized") is None:
        options = options | {"tokenized": Conventions.detect(sources).tokenized}
    # Every model is loaded, and its options checked, before the first one decodes.
    names = path_list(models)
    if not names:
        raise InputError("name at least one model")
    own_sources, own_references = list(hosts.own_share(sources)), list(hosts.own_share(references))
    summarizers = [load(name, precision=precision) for name in names]
    if hosts.count() > 1:  # An identity may take reading all weights.
        hosts.require_same({"models or options": repr([*(each.identity for each in summarizers), options])})
    owned = frozenset[str]().union(*(summarizer.own_options for summarizer in summarizers))
    if triples_only_for_models and "triples" in options.keys() - owned:
        raise InputError("supplied triples serve only the metric rmr and models that read facts")
    special = owned | {"triples"}
    streams = [
        each.with_references(own_references).stream(
            own_sources, **{key: options[key] for key in options.keys() - (special - each.own_options)}
        )
        for each in summarizers
    ]
    return list(zip(map(str, names), streams, strict=True))


def check(
    sources: str | Iterable[str],
    summaries: str | Iterable[str],
    *,
    model: PathLike | None = None,
    precision: Precision | None = None,
) -> Verdict | list[Verdict]:
    """Whether each summary says only what its source says. `load_checker` keeps the model for more calls."""
    return load_checker(model, precision=precision).check(sources, summaries)


def read_split(
    data: PathLike, split: str, limit: int | None, columns: Columns
) -> tuple[list[str], list[list[str]]]:
    if limit is not None and limit < 1:
        raise InputError(f"limit must be at least 1, not {limit}")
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
