"""A page that shows what models did, example by example."""

import itertools
from collections.abc import Iterator, Sequence
from typing import Any

from rich.table import Table

from summjax.api.evaluation import read_split, score_systems, summarize_with_each
from summjax.base.choices import Precision
from summjax.base.errors import InputError, require_positive
from summjax.base.summarizer import Summary
from summjax.data.files import PathLike, as_path, check_writable
from summjax.data.records import USUAL_COLUMNS, Columns
from summjax.knowledge.parsing import require_spacy
from summjax.metrics import names
from summjax.metrics.protocols import find_protocol
from summjax.metrics.scoring import score_examples
from summjax.runs.loading import load_checker
from summjax.scoring import load_judges
from summjax.tools.page import write_page
from summjax.tools.report.curves import training_curves
from summjax.tools.report.facts import add_facts
from summjax.tools.report.inspection import ATTENTION_LEVELS, shown_summary
from summjax.tools.tables.scores import comparison_tables, footnotes


def report(
    models: PathLike | Sequence[PathLike],
    data: PathLike,
    output: PathLike,
    *,
    split: str = "test",
    limit: int | None = None,
    examples: int = 500,
    protocol: str | None = None,
    metrics: str | Sequence[str] | None = None,
    facts: bool | None = None,
    fact_examples: int = 20,
    checker: PathLike | None = None,
    triples: PathLike | None = None,
    columns: Columns = USUAL_COLUMNS,
    precision: Precision | None = None,
    **options: Any,
) -> list[dict[str, Any]]:
    """Writes a page with the first `examples` of a split, and returns the scores that `evaluate` would.

    Triples and unsupported sentences are shown where they can be had, unless `facts` demands or forbids them.
    """
    factual = "factual" in names.choose_metrics(metrics, find_protocol(protocol))
    check_writable(output)
    if as_path(output).is_file() and not str(output).lower().endswith((".html", ".htm")):
        raise InputError(f"{output}: exists and is no page, so it is not replaced; name a .html file")
    if facts is False and checker is not None and not factual:
        raise InputError("with --no-facts, a checker serves only the metric factual; leave one of them out")
    require_positive(examples=examples, fact_examples=fact_examples)
    sources, references = read_split(data, split, limit, columns)
    options |= {"inspect": True} | ({} if triples is None else {"triples": triples})
    streams = summarize_with_each(
        models, sources, references, precision, options, as_published=protocol is not None
    )
    # What was asked for must work, and fails before any decoding.
    if facts:
        require_spacy()
    loaded = load_checker(checker) if facts or factual or checker is not None else None
    judges = load_judges(protocol, metrics, loaded if factual else None, triples)
    shown: list[dict[str, Any]] = [
        {"source": source, "references": texts, "summaries": []}
        for source, texts in zip(sources[:examples], references, strict=False)
    ]
    systems = [(name, list(_shown_as_they_come(stream, shown))) for name, stream in streams]
    results = score_systems(systems, sources, references, protocol=protocol, metrics=metrics, judges=judges)
    for column, (_, summaries) in enumerate(systems):
        for metric, values in score_examples(summaries, references, protocol=protocol).items():
            for example, value in zip(shown, values, strict=False):
                example["summaries"][column]["scores"][names.title(metric)] = round(value, 2)
    notes = [] if facts is False else add_facts(shown, fact_examples, loaded, triples)
    remarks = [*footnotes(results), *(note for each in results for note in each["notes"])]
    page = {
        "data": f"{data}, {split}",
        "count": len(sources),
        "models": [name for name, _ in systems],
        "seenInTraining": [result.get("seen_in_training") for result in results],
        "tables": list(map(_rows, comparison_tables(results))),
        "footnotes": list(dict.fromkeys(remarks)),
        "curves": training_curves([name for name, _ in systems]),
        "notes": notes,
        "attentionLevels": ATTENTION_LEVELS,
        "examples": shown,
    }
    write_page(output, "report", page)
    return results


def _shown_as_they_come(results: Iterator[Summary], shown: list[dict[str, Any]]) -> Iterator[str]:
    """The summaries. No result is kept, because a long article's attention takes megabytes."""
    for result, example in itertools.zip_longest(results, shown):
        if example:
            example["summaries"].append(shown_summary(example["source"], result))
        yield result.summary


def _rows(table: Table) -> list[tuple[str, ...]]:
    columns = ([str(column.header), *map(str, column.cells)] for column in table.columns)
    return list(zip(*columns, strict=True))
