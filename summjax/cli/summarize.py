"""`summjax summarize`."""

from typing import Annotated

import typer

import summjax
from summjax.base.errors import InputError
from summjax.cli import completion, options
from summjax.cli.inputs import read_inputs, refuse_overwriting
from summjax.data.files import STANDARD_INPUT, plain_name
from summjax.data.records import JSON_LINES_SUFFIXES, has_records
from summjax.devices import hosts


def summarize(
    model: Annotated[str, typer.Argument(help=options.MODEL_HELP, autocompletion=completion.methods)],
    inputs: options.Inputs = None,
    lines: options.Lines = False,
    together: options.Together = False,
    output: Annotated[
        str | None, typer.Option("--output", "-o", help="Write here; .jsonl implies --json.")
    ] = None,
    as_json: options.Json = False,
    source_column: options.SourceColumn = None,
    beam_size: options.BeamSize = None,
    min_length: options.MinLength = None,
    max_length: options.MaxLength = None,
    max_bytes: options.MaxBytes = None,
    sentences: options.Sentences = None,
    tokenized: options.Tokenized = None,
    fast: options.Fast = None,
    precision: options.Precision = None,
    overrides: options.DecodingOverrides = None,
    most_consistent: Annotated[
        bool, typer.Option("--most-consistent", help="Of the n best summaries, take the best supported.")
    ] = False,
    checker: options.Checker = None,
    triples: options.Triples = None,
    redundancy: options.Redundancy = None,
    plain: options.Plain = None,
    coordinator: options.Coordinator = None,
    processes: options.Processes = None,
    process_id: options.ProcessId = None,
    host_timeout: options.HostTimeout = hosts.DEFAULT_PATIENCE,
) -> None:
    """Summarize texts: one line of output for each, in order."""
    output = None if output == "-" else output
    if output is not None and has_records(output):
        if not plain_name(output).endswith(JSON_LINES_SUFFIXES):
            raise InputError(f"{output}: summaries are not written as a table; write .txt or .jsonl")
        as_json = True
    chosen = options.decoding_options(
        overrides,
        beam_size=beam_size,
        min_length=min_length,
        max_length=max_length,
        max_bytes=max_bytes,
        sentences=sentences,
        tokenized=tokenized,
        fast=fast,
        redundancy=redundancy,
        plain=plain,
        triples=triples,
    )
    chooses = most_consistent or checker is not None
    if not as_json and (chosen.get("inspect") or (chosen.get("n_best", 1) != 1 and not chooses)):
        raise InputError("inspect and n_best show their results only with --json")

    with hosts.join_hosts(coordinator, processes, process_id, timeout=host_timeout):
        from summjax.api.writing import write_summaries

        texts = read_inputs(inputs, source_column, lines)
        if output is not None:
            refuse_overwriting(output, [*(inputs or [STANDARD_INPUT]), *filter(None, [triples])])
        summarizer = summjax.load(model, precision=precision)
        if chooses:
            chosen["most_consistent"] = summjax.load_checker(checker, precision=precision)
        write_summaries(
            summarizer, [summjax.Together(texts)] if together else texts, output, as_json, **chosen
        )
