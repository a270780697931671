"""`summjax summarize`."""

import contextlib
import json
import logging
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

import typer

import summjax
from summjax.cli import options
from summjax.data.files import STANDARD_INPUT, display_name, plain_name, whole_file
from summjax.data.records import JSON_LINES_SUFFIXES, Columns, has_records, read_sources
from summjax.errors import InputError
from summjax.text.sentences import on_one_line

logger = logging.getLogger(__name__)


def summarize(
    model: Annotated[str, typer.Argument(help="A run, one of its checkpoints, or lead.")],
    inputs: Annotated[
        list[str] | None, typer.Argument(help="Text or JSON Lines files; by default standard input.")
    ] = None,
    lines: Annotated[bool, typer.Option("--lines", help="Each line of a text file is a document.")] = False,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="Write here; .jsonl implies --json.")
    ] = None,
    as_json: options.Json = False,
    source_column: options.SourceColumn = None,
    beam_size: options.BeamSize = None,
    min_length: options.MinLength = None,
    max_length: options.MaxLength = None,
    sentences: options.Sentences = None,
    tokenized: options.Tokenized = None,
    overrides: options.DecodingOverrides = None,
) -> None:
    """Summarize texts: one line of output for each, in order."""
    paths = inputs or [STANDARD_INPUT]
    for path in paths:
        _check_input(path, output)
    as_json = as_json or (output is not None and plain_name(output).endswith(JSON_LINES_SUFFIXES))
    chosen = options.decoding_options(
        overrides,
        beam_size=beam_size,
        min_length=min_length,
        max_length=max_length,
        sentences=sentences,
        tokenized=tokenized,
    )
    if not as_json and (chosen.get("inspect") or chosen.get("n_best", 1) != 1):
        raise InputError("inspect and n_best show their results only with --json")

    texts = (text for path in paths for text in _documents(path, Columns(source_column), lines))
    with whole_file(output) if output else contextlib.nullcontext(sys.stdout) as file:
        for result in summjax.load(model).stream(texts, **chosen):
            print(json.dumps(result.as_dict()) if as_json else on_one_line(result.summary), file=file)


def _documents(path: str, columns: Columns, lines: bool) -> Iterator[str]:
    count = blank = 0
    for text in read_sources(path, columns, lines=lines):
        count, blank = count + 1, blank + (not text.strip())
        yield text
    if not count and path != STANDARD_INPUT:
        raise InputError(f"{path}: the file is empty")
    if blank:
        logger.warning(
            f"{display_name(path)}: {blank:,} of {count:,} texts are empty, and so are their summaries"
        )


def _check_input(path: str, output: Path | None) -> None:
    """Before any work, so that a mistake in the last name doesn't cost the summaries of the first."""
    if path == STANDARD_INPUT:
        return
    if not Path(path).exists() or Path(path).is_dir():
        raise InputError(f"{path}: no such file")
    has_records(path)
    if output is not None and output.is_file() and output.samefile(path):
        raise InputError(f"{output}: is an input too, and would be overwritten")
