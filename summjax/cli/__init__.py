"""The `summjax` command: a thin layer over the Python API."""

import contextlib
import io
import logging
import sys
from collections.abc import Iterator
from typing import Annotated, Any

import typer

from summjax.base.errors import explain, writing_to
from summjax.cli import discover, judging, rate, reading, score, training
from summjax.cli.groups import with_groups
from summjax.devices.process import claim_process
from summjax.devices.programs import keeping_programs

_PANELS: dict[str, tuple[Any, ...]] = {
    "Training": (training.demo, training.train, training.tune, training.export, training.claims),
    "Reading texts": (reading.summarize, reading.keywords, reading.triples),
    "Judging": (score.score, judging.evaluate, judging.check, judging.report, judging.bench),
    "Looking around": (discover.config, discover.describe, discover.info),
}


def _show_version(wanted: bool) -> None:
    if wanted:
        import importlib.metadata

        print(importlib.metadata.version("summjax"))
        raise typer.Exit


def _global_options(
    _: Annotated[
        bool, typer.Option("--version", help="Show the version.", callback=_show_version, is_eager=True)
    ] = False,
) -> None:
    pass


def _application(first_argument: str = "") -> typer.Typer:
    """With only the command that `first_argument` names, if any: Typer builds every command's parser."""
    app = typer.Typer(
        help="Train, decode and evaluate text summarizers.",
        callback=_global_options,
        no_args_is_help=True,
        pretty_exceptions_enable=False,
    )
    panels = {command: panel for panel, commands in _PANELS.items() for command in commands}
    named = [command for command in panels if command.__name__ == first_argument]
    for command in named or panels:
        app.command(rich_help_panel=panels[command])(with_groups(command))
    if not named:
        app.add_typer(rate.rate, name="rate", rich_help_panel="Judging")
        app.command("list", rich_help_panel="Looking around")(discover.list_names)
    return app


app = _application()


class _CurrentStandardError(logging.Handler):
    """Looks the stream up for each message, because a progress bar swaps it to keep messages above itself."""

    def emit(self, record: logging.LogRecord) -> None:
        print("warning: " * (record.levelno >= logging.WARNING) + record.getMessage(), file=sys.stderr)


@contextlib.contextmanager
def _flushed_output() -> Iterator[None]:
    try:
        yield
    finally:
        output, sys.stdout = sys.stdout, None  # If this fails, Python is not to try again as it exits.
        with contextlib.suppress(BrokenPipeError), writing_to("standard output"):
            output.flush()
            sys.stdout = output


def main() -> None:
    claim_process()
    logger = logging.getLogger("summjax")
    logger.handlers, logger.propagate = [_CurrentStandardError()], False
    logger.setLevel(logging.INFO)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")
    try:
        with _flushed_output(), keeping_programs():
            _application(*sys.argv[1:2])()
    except Exception as error:
        if (cause := explain(error)) is None:
            raise
        sys.exit(f"error: {cause}")
