"""The commands that judge models and their summaries: `evaluate`, `check`, `report` and `bench`."""

import itertools
import json
import logging
import statistics
from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated, Any

import typer

import summjax
from summjax.base.errors import InputError
from summjax.cli import completion, options
from summjax.data.files import display_name
from summjax.data.records import Columns, read_claims
from summjax.devices import hosts

if TYPE_CHECKING:
    from summjax.facts.checker import Verdict

logger = logging.getLogger(__name__)


def evaluate(
    models: options.Models,
    data: options.Data,
    split: options.Split = "test",
    limit: options.Limit = None,
    protocol: options.Protocol = None,
    metrics: options.Metrics = None,
    checker: options.Checker = None,
    triples: options.Triples = None,
    *,
    columns: options.Columns,
    as_json: options.Json = False,
    decoding: options.Decoding,
    all_hosts: options.Hosts,
) -> None:
    """Summarize a split with each model, and score the summaries."""
    with all_hosts:
        results = summjax.evaluate(
            models,
            data,
            split=split,
            limit=limit,
            protocol=protocol,
            metrics=metrics,
            checker=checker,
            triples=triples,
            columns=columns,
            **decoding,
        )
        if not hosts.is_primary():
            return
    if as_json:
        print(*map(json.dumps, results), sep="\n")
    else:
        from summjax.tools.tables.scores import print_comparison

        print_comparison(results)


def check(
    pairs: Annotated[
        str,
        typer.Argument(
            help="JSON Lines, CSV, TSV or Parquet with source and claim (or summary); - is standard input."
        ),
    ],
    model: options.Checker = None,
    as_json: options.Json = False,
    *,
    columns: options.Columns,
    precision: options.Precision = None,
) -> None:
    """Judge whether summaries say only what their sources say, and show the evidence."""
    records = _read_pairs(pairs, columns)
    first = next(records, None)  # A wrong file must not cost a download.
    if first is None:
        raise InputError(f"{display_name(pairs)}: has no records")
    checker = summjax.load_checker(model, precision=precision)
    scores, consistent = [], 0
    for number, verdict in enumerate(checker.stream(itertools.chain([first], records)), start=1):
        print(json.dumps(verdict.as_dict(), ensure_ascii=False) if as_json else _described(number, verdict))
        scores.append(verdict.score)
        consistent += verdict.consistent
    score = 100 * statistics.fmean(scores)
    logger.info(f"{consistent:,} of {len(scores):,} are consistent; factual score {score:.1f}")


def _read_pairs(path: str, columns: Columns) -> Iterator[tuple[str, str]]:
    for source, summaries, line in read_claims(path, columns):
        if len(summaries) > 1:
            raise InputError(f"{display_name(path)}, line {line}: has several summaries; give each a record")
        yield source, summaries[0]


def _described(number: int, verdict: "Verdict") -> str:
    lines = [f"{number}: {'consistent' if verdict.consistent else 'INCONSISTENT'} {verdict.probability:.2f}"]
    for sentence in verdict.sentences:
        lines += [f"  {sentence.probability:.2f} {sentence.claim}", f"       source: {sentence.evidence}"]
    return "\n".join(lines)


def report(
    models: options.Models,
    data: options.Data,
    output: options.Page,
    split: options.Split = "test",
    limit: options.Limit = None,
    examples: Annotated[int, typer.Option(metavar="N", help="Show the first N; all are scored.")] = 500,
    protocol: options.Protocol = None,
    metrics: options.Metrics = None,
    facts: Annotated[
        bool | None,
        typer.Option("--facts/--no-facts", help="Graphs and fact checks; on if the facts extra is there."),
    ] = None,
    fact_examples: Annotated[int, typer.Option(metavar="N", help="Find the facts of the first N.")] = 20,
    checker: options.Checker = None,
    triples: options.Triples = None,
    *,
    columns: options.Columns,
    decoding: Annotated[
        dict[str, Any], options.decoding_without("max_bytes", "tokenized", "fast", "redundancy", "plain")
    ],
) -> None:
    """Write one offline page that shows what each model did: scores, curves, attention, copying and facts."""
    summjax.report(
        models,
        data,
        output,
        split=split,
        limit=limit,
        examples=examples,
        protocol=protocol,
        metrics=metrics,
        facts=facts,
        fact_examples=fact_examples,
        checker=checker,
        triples=triples,
        columns=columns,
        **decoding,
    )
    logger.info(f"Open {output} in a browser.")


def bench(
    target: Annotated[
        str,
        typer.Argument(
            metavar="MODEL|CONFIG", help="A config is timed untrained.", autocompletion=completion.configs
        ),
    ],
    data: Annotated[
        str | None, typer.Option(help=f"{options.DATA_HELP} By default random words at the length limits.")
    ] = None,
    batch_sizes: Annotated[str, typer.Option(metavar="LIST", help="Such as 1,16,64.")] = "",
    beam_sizes: Annotated[str, typer.Option(metavar="LIST", help="Such as 1,4.")] = "",
    batches: Annotated[int, typer.Option(help="How many different batches to time.")] = 8,
    only: Annotated[str | None, typer.Option(help="training or decoding.")] = None,
    fast: options.Fast = None,
    trace: Annotated[
        str | None, typer.Option(metavar="FOLDER", help="Write profiles for Perfetto or XProf there.")
    ] = None,
    overrides: options.Overrides = None,
    *,
    columns: options.Columns,
    as_json: options.Json = False,
) -> None:
    """Measure training and decoding speed, latency, compile time and peak memory."""
    results = summjax.bench(
        target,
        data,
        batch_sizes=_numbers(batch_sizes),
        beam_sizes=_numbers(beam_sizes),
        batches=batches,
        only=only,
        fast=bool(fast),
        trace=trace,
        overrides=overrides or (),
        columns=columns,
    )
    if as_json:
        print(json.dumps(results))
    else:
        from summjax.tools.tables.timings import print_timings

        print_timings(results)


def _numbers(text: str) -> list[int]:
    try:
        return [int(part) for part in text.replace(",", " ").split()]
    except ValueError:
        raise InputError(f"expected whole numbers separated by commas, not {text!r}") from None
