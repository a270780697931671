"""Options that several commands share."""

from typing import Annotated

import typer

Json = Annotated[bool, typer.Option("--json", help="Print JSON instead of text.")]
SourceColumn = Annotated[str | None, typer.Option(help="The field that holds the source text.")]
SummaryColumn = Annotated[str | None, typer.Option(help="The field that holds the summary.")]
