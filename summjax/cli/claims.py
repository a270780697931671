"""`summjax claims`."""

from typing import Annotated, Literal

import typer

import summjax
from summjax.cli import options


def claims(
    data: Annotated[str, typer.Argument(help=options.DATA_HELP)],
    output: Annotated[str, typer.Argument(help="The JSON Lines file to write.")],
    split: Annotated[Literal["train", "validation"], typer.Option(help="Whose claims to write.")] = "train",
    config: Annotated[str, typer.Option(help="A config with a claims section.")] = "fact_classifier",
    overrides: Annotated[
        list[str] | None,
        typer.Option("--set", metavar="KEY=VALUE", help="Change a key, such as claims.sources=5000."),
    ] = None,
    source_column: options.SourceColumn = None,
    summary_column: options.SummaryColumn = None,
    encoding: options.Encoding = None,
) -> None:
    """Write the synthetic claims that a fact classifier would train on."""
    columns = summjax.Columns(source_column, summary_column, encoding)
    summjax.write_claims(data, output, split=split, config=config, overrides=overrides or (), columns=columns)
