"""`summjax bench`."""

import json
from typing import Annotated

import typer

import summjax
from summjax.base.errors import InputError
from summjax.cli import completion, options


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
    source_column: options.SourceColumn = None,
    summary_column: options.SummaryColumn = None,
    encoding: options.Encoding = None,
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
        columns=summjax.Columns(source_column, summary_column, encoding),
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
