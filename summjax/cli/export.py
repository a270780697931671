"""`summjax export`."""

from typing import Annotated

import typer

import summjax


def export(
    run: Annotated[str, typer.Argument(help="A run, for its best weights, or one of its checkpoints.")],
    folder: Annotated[str, typer.Argument(help="A new or empty folder.")],
    overrides: Annotated[
        list[str] | None,
        typer.Option("--set", metavar="KEY=VALUE", help="Change a default, such as decoding.beam_size=8."),
    ] = None,
) -> None:
    """Write a small, self-contained copy of a trained model."""
    summjax.export(run, folder, overrides=overrides or ())
