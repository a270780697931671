"""Scores as tables for the terminal."""

import itertools
from collections.abc import Iterator, Sequence
from typing import Any

from rich.table import Table

from summjax.metrics import PROTOCOLS, names
from summjax.metrics.facts import HITS
from summjax.metrics.published import PUBLISHED, PUBLISHED_METRICS
from summjax.tools.tables.style import new_table, number, plain_console

Result = dict[str, Any]

_ROUGE_FIELDS = {"precision": "precision", "recall": "recall", "f1": "F1"}
_STEMMERS = {"wordnet": "Porter with WordNet's exceptions", "porter": "Porter", "nltk": "NLTK's Porter"}


def print_scores(result: Result) -> None:
    """One system: a row for each metric. Takes what `score` returns."""
    metrics = list(filter(names.is_metric, result))
    tables = []
    if rouge := list(filter(names.is_rouge, metrics)):
        tables.append(new_table("", *_ROUGE_FIELDS.values()))
        for name in rouge:
            tables[-1].add_row(
                names.title(name), *(_with_interval(result[name], field) for field in _ROUGE_FIELDS)
            )
    if others := list(itertools.filterfalse(names.is_rouge, metrics)):
        with_references = any("references" in result[name] for name in others)
        tables.append(new_table("", "score", *["references"] * with_references))
        for name in others:
            theirs = [_of_references(result[name])] * with_references
            tables[-1].add_row(names.title(name), _with_interval(result[name], "score"), *theirs)
    _print(tables, [result])


def print_comparison(results: Sequence[Result]) -> None:
    """Several systems and, for a whole test set, the published ones. Takes what `compare` returns."""
    _print(comparison_tables(results), results)


def comparison_tables(results: Sequence[Result]) -> list[Table]:
    first = results[0]
    metrics = _headline_metrics(first)
    tables = []
    against_sources = (*names.FACTS, *names.COPYING)  # Copying is the easy way to be consistent.
    if quality := [name for name in metrics if name not in against_sources]:
        tables.append(_systems_table(results, quality))
        if first["comparable_with_published"] and not set(quality).isdisjoint(PUBLISHED_METRICS):
            tables[-1].add_section()
            tables[-1].add_row("Published (quoted, not measured)", style="italic")
            for system, figures in PUBLISHED[first["protocol"]].items():
                quoted = dict(zip(PUBLISHED_METRICS, figures, strict=True))
                tables[-1].add_row(system, *(number(quoted.get(name), missing="") for name in quality))
    if copying := [name for name in metrics if name in against_sources]:
        tables.append(_systems_table(results, copying))
        tables[-1].add_row("references", *(_of_references(first[name]) for name in copying))
    return tables


def _systems_table(results: Sequence[Result], metrics: list[str]) -> Table:
    reported = results[0]["settings"].get("reported")
    fields = {name: reported if names.is_rouge(name) else "score" for name in metrics}
    table = new_table(
        "", *(f"{names.title(name)} {_ROUGE_FIELDS.get(fields[name], '')}".strip() for name in metrics)
    )
    for result in results:
        table.add_row(result["model"], *(_compared(result, name, field) for name, field in fields.items()))
    return table


def _headline_metrics(result: Result) -> list[str]:
    """Of a whole set that came by default, only the members that papers print get a column."""
    metrics = list(filter(names.is_metric, result))
    own = PROTOCOLS[result["protocol"]].metrics if result["protocol"] in PROTOCOLS else ()
    for whole, shown in ((own, PUBLISHED_METRICS), (names.COPYING, ("novel2", "repeated3", "length"))):
        if set(whole) <= set(metrics):
            metrics = [name for name in metrics if name in shown or name not in whole]
    return metrics


def _compared(result: Result, name: str, field: str) -> str:
    cell = _with_interval(result[name], field, separator="\n")
    test = (result["paired_test"] or {}).get(name, {})
    if test.get(f"{field}_p_value") is None:
        return cell
    return f"{cell}\n{test[f'{field}_difference']:+.2f} p={test[f'{field}_p_value']:.3f}"


def _with_interval(scores: Result, field: str, separator: str = " ") -> str:
    if scores[field] is None:
        return number(None)
    low, high = scores[f"{field}_interval"]
    return f"{scores[field]:.2f}{separator}({low:.2f}-{high:.2f})"


def _of_references(scores: Result) -> str:
    return number(scores["references"]) if "references" in scores else ""


def _print(tables: list[Table], results: Sequence[Result]) -> None:
    console = plain_console()
    for table in tables:
        console.print(table, "")
    console.print(*footnotes(results), sep="\n")


def footnotes(results: Sequence[Result]) -> Iterator[str]:
    first = results[0]
    settings, count = first["settings"], first["count"]
    protocol = f"protocol {first['protocol']}" if first["protocol"] else "no protocol"
    yield f"{count:,} example{'s' * (count != 1)}, 95% intervals, {protocol}, summjax {first['version']}"
    if len(results) > 1:
        yield f"Differences and p-values: paired bootstrap test against {first['model']}"
    if "equals" in settings:
        stemming = (
            f"stemmer {_STEMMERS[settings['stemmer']]}" if settings["stemmer"] in _STEMMERS else "no stemming"
        )
        limits = [
            f"first {limit} {unit}" for unit in ("bytes", "words") if (limit := settings[f"max_{unit}"])
        ]
        details = [f"tokenizer {settings['tokenizer']}", stemming, "a sentence a line", *limits]
        yield f"ROUGE as in {settings['equals']}: {', '.join(details)}"
    if "checker" in settings:
        yield f"Factual score by {settings['checker']}"
    for result in results:
        owner = f"{result['model']}: " if "model" in result else ""
        if split := result["settings"].get("split_into_sentences"):
            yield f"{owner}{' and '.join(split)} were split into sentences"
        if hits := result.get("rmr1") or result.get("rmr2"):
            counts = ", ".join(f"{hits[kind]:,} {kind}" for kind in HITS)
            yield f"{owner}RMR from {settings['triples']} triples: {counts}"
        if result["empty_summaries"]:
            yield f"{owner}{result['empty_summaries']:,} of {count:,} summaries are empty and score 0"
    if first["protocol"] in PROTOCOLS and not first["comparable_with_published"]:
        size = PROTOCOLS[first["protocol"]].test_examples
        cause = (
            f"the test set has {size:,} examples" if size != count else "the settings or references differ"
        )
        yield f"Not comparable with published scores: {cause}"
