"""`summjax report`."""

import logging
from typing import Annotated

import typer

import summjax
from summjax.cli import options

logger = logging.getLogger(__name__)


def report(
    models: options.Models,
    data: Annotated[str, typer.Option(help=options.DATA_HELP)],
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
    source_column: options.SourceColumn = None,
    summary_column: options.SummaryColumn = None,
    encoding: options.Encoding = None,
    beam_size: options.BeamSize = None,
    min_length: options.MinLength = None,
    max_length: options.MaxLength = None,
    sentences: options.Sentences = None,
    language: options.Language = None,
    precision: options.Precision = None,
    overrides: options.DecodingOverrides = None,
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
        columns=summjax.Columns(source_column, summary_column, encoding),
        precision=precision,
        **options.decoding_options(
            overrides,
            beam_size=beam_size,
            min_length=min_length,
            max_length=max_length,
            sentences=sentences,
            language=language,
        ),
    )
    logger.info(f"Open {output} in a browser.")
