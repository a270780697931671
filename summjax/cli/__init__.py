"""The `summjax` command: a thin layer over the Python API."""

import logging
import sys

import typer

from summjax.errors import InputError

app = typer.Typer(
    help="Train, decode and evaluate text summarizers.",
    no_args_is_help=True,
    pretty_exceptions_enable=False,
)


def main() -> None:
    logging.getLogger("summjax").addHandler(logging.StreamHandler())
    logging.getLogger("summjax").setLevel(logging.INFO)
    try:
        app()
    except (InputError, OSError) as error:
        sys.exit(f"error: {error}")
