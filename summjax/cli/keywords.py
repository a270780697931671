"""`summjax keywords`."""

import json
from typing import Annotated

import typer

import summjax
from summjax.cli import options
from summjax.cli.inputs import read_inputs


def keywords(
    inputs: options.Inputs = None,
    count: Annotated[int, typer.Option(help="At most this many for each text.", min=1, metavar="N")] = 10,
    lines: options.Lines = False,
    together: options.Together = False,
    as_json: options.Json = False,
    source_column: options.SourceColumn = None,
) -> None:
    """Find the key words and phrases of texts: one line of output for each, in order."""
    texts = read_inputs(inputs, source_column, lines)
    for text in [summjax.Together(texts)] if together else texts:
        found = summjax.keywords(text, count)
        print(json.dumps({"keywords": found}) if as_json else ", ".join(found))
