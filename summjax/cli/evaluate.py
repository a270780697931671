"""`summjax evaluate`."""

import json
from typing import Annotated

import typer

import summjax
from summjax.cli import options
from summjax.devices import hosts


def evaluate(
    models: options.Models,
    data: Annotated[str, typer.Option(help=options.DATA_HELP)],
    split: options.Split = "test",
    limit: options.Limit = None,
    protocol: options.Protocol = None,
    metrics: options.Metrics = None,
    checker: options.Checker = None,
    triples: options.Triples = None,
    source_column: options.SourceColumn = None,
    summary_column: options.SummaryColumn = None,
    encoding: options.Encoding = None,
    as_json: options.Json = False,
    beam_size: options.BeamSize = None,
    min_length: options.MinLength = None,
    max_length: options.MaxLength = None,
    max_bytes: options.MaxBytes = None,
    sentences: options.Sentences = None,
    fast: options.Fast = None,
    language: options.Language = None,
    tokenized: options.Tokenized = None,
    precision: options.Precision = None,
    overrides: options.DecodingOverrides = None,
    redundancy: options.Redundancy = None,
    plain: options.Plain = None,
    coordinator: options.Coordinator = None,
    processes: options.Processes = None,
    process_id: options.ProcessId = None,
    host_timeout: options.HostTimeout = hosts.DEFAULT_TIMEOUT,
) -> None:
    """Summarize a split with each model, and score the summaries."""
    chosen = options.decoding_options(
        overrides,
        beam_size=beam_size,
        min_length=min_length,
        max_length=max_length,
        max_bytes=max_bytes,
        sentences=sentences,
        fast=fast,
        tokenized=tokenized,
        redundancy=redundancy,
        plain=plain,
        language=language,
    )
    columns = summjax.Columns(source_column, summary_column, encoding)
    with hosts.join_hosts(coordinator, processes, process_id, timeout=host_timeout):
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
            precision=precision,
            **chosen,
        )
        if not hosts.is_primary():
            return
    if as_json:
        print(*map(json.dumps, results), sep="\n")
    else:
        from summjax.tools.tables.scores import print_comparison

        print_comparison(results)
