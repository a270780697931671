"""The `summjax` command: a thin layer over the Python API."""

import importlib.metadata
import io
import logging
import sys
from typing import Annotated

import typer

from summjax.cli import bench, demo, evaluate, keywords, score, summarize, train
from summjax.errors import InputError

app = typer.Typer(
    help="Train, decode and evaluate text summarizers.",
    no_args_is_help=True,
    pretty_exceptions_enable=False,
)
for command in (
    demo.demo,
    train.train,
    summarize.summarize,
    keywords.keywords,
    score.score,
    evaluate.evaluate,
    bench.bench,
):
    app.command()(command)


def _show_version(wanted: bool) -> None:
    if wanted:
        print(importlib.metadata.version("summjax"))
        raise typer.Exit


@app.callback()
def _global_options(
    _: Annotated[
        bool, typer.Option("--version", help="Show the version.", callback=_show_version, is_eager=True)
    ] = False,
) -> None:
    pass


class _CurrentStandardError(logging.Handler):
    """Looks the stream up for each message, because a progress bar swaps it to keep messages above itself."""

    def emit(self, record: logging.LogRecord) -> None:
        print("warning: " * (record.levelno >= logging.WARNING) + record.getMessage(), file=sys.stderr)


def main() -> None:
    logger = logging.getLogger("summjax")
    logger.handlers, logger.propagate = [_CurrentStandardError()], False
    logger.setLevel(logging.INFO)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")
    try:
        app()
    except (InputError, OSError) as error:
        sys.exit(f"error: {error}")
    except (MemoryError, RuntimeError) as error:
        if isinstance(error, RuntimeError) and "out of memory" not in str(error).lower():
            raise
        sys.exit(
            "error: out of memory; lower the batch size, beam size or lengths, or raise training.accumulate"
        )
