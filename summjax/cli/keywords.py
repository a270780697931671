"""`summjax keywords`."""

from typing import Annotated, Any

import typer

import summjax
from summjax.cli import options
from summjax.cli.inputs import choose_output, read_inputs


def keywords(
    inputs: options.Inputs = None,
    count: Annotated[int, typer.Option(help="At most this many for each text.", min=1, metavar="N")] = 10,
    lines: options.Lines = False,
    together: options.Together = False,
    output: options.Output = None,
    as_json: options.Json = False,
    keep: options.Keep = None,
    source_column: options.SourceColumn = None,
    encoding: options.Encoding = None,
    language: options.Language = None,
) -> None:
    """Find the key words and phrases of texts: one line of output for each, in order."""
    from summjax.api.writing import write_results

    output, as_json = choose_output(output, as_json)
    reading: dict[str, Any] = {"lines": lines, "source_column": source_column, "encoding": encoding}
    write_results(
        read_inputs(inputs, output, as_json, keep=keep, together=together, **reading),
        lambda texts: ({"keywords": summjax.keywords(text, count, language=language)} for text in texts),
        output,
        None if as_json else lambda result: ", ".join(result["keywords"]) + "\n",
    )
