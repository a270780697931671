"""`summjax summarize`."""

from typing import Annotated

import typer

import summjax
from summjax.base.errors import InputError
from summjax.cli import completion, options
from summjax.cli.inputs import choose_output, read_inputs
from summjax.devices import hosts


def summarize(
    model: Annotated[str, typer.Argument(help=options.MODEL_HELP, autocompletion=completion.methods)],
    inputs: options.Inputs = None,
    lines: options.Lines = False,
    together: options.Together = False,
    output: options.Output = None,
    as_json: options.Json = False,
    keep: options.Keep = None,
    source_column: options.SourceColumn = None,
    encoding: options.Encoding = None,
    language: options.Language = None,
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
    host_timeout: options.HostTimeout = hosts.DEFAULT_TIMEOUT,
) -> None:
    """Summarize texts: one line of output for each, in order."""
    output, as_json = choose_output(output, as_json)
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
        language=language,
    )
    chooses = most_consistent or checker is not None
    if not as_json and (chosen.get("inspect") or (chosen.get("n_best", 1) != 1 and not chooses)):
        raise InputError("inspect and n_best show their results only with --json")

    with hosts.join_hosts(coordinator, processes, process_id, timeout=host_timeout):
        from summjax.api.writing import write_summaries
        from summjax.runs.loading import find_method

        if precision and find_method(model) and not chooses:
            raise InputError(f"{model} has no use for --precision, which is for neural models")
        reading = {"lines": lines, "source_column": source_column, "encoding": encoding}
        texts = read_inputs(inputs, output, as_json, keep=keep, together=together, triples=triples, **reading)
        summarizer = summjax.load(model, precision=precision, kernels=chosen.pop("kernels", None))
        if chooses:
            chosen["most_consistent"] = summjax.load_checker(checker, precision=precision)
        write_summaries(summarizer, texts, output, as_json, **chosen)
