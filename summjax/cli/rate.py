"""`summjax rate make` and `summjax rate read`."""

import json
import logging
import shlex
from typing import Annotated, Any

import typer

import summjax
from summjax.cli import options
from summjax.cli.groups import with_groups

logger = logging.getLogger(__name__)

rate = typer.Typer(help="Have people judge summaries blind, and read their ratings.", no_args_is_help=True)


@rate.command()
@with_groups
def make(
    models: options.Models,
    data: options.Data,
    output: options.Page,
    key: Annotated[
        str | None, typer.Option(metavar="FILE", help="Who wrote which summary; by default PAGE.key.json.")
    ] = None,
    examples: Annotated[int, typer.Option(metavar="N", help="How many to draw from the split.")] = 30,
    seed: Annotated[int | None, typer.Option(help="Fixes the draw and the order; by default random.")] = None,
    split: options.Split = "test",
    limit: options.Limit = None,
    *,
    columns: options.Columns,
    decoding: Annotated[
        dict[str, Any],
        options.decoding_without("language", "max_bytes", "tokenized", "fast", "redundancy", "plain"),
    ],
) -> None:
    """Make a blind, shuffled rating page from the models' summaries and the references."""
    key = summjax.make_study(
        models,
        data,
        output,
        key=key,
        split=split,
        limit=limit,
        examples=examples,
        seed=seed,
        columns=columns,
        **decoding,
    )
    logger.info(f"Send {output} to the raters, and keep {key} to yourself.")
    logger.info(f"When their files are back: summjax rate read {shlex.quote(key)} ratings-*.csv")


@rate.command()
def read(
    key: Annotated[str, typer.Argument(help="The key that `rate make` wrote.")],
    files: Annotated[list[str], typer.Argument(help="The files that the raters saved.")],
    table: Annotated[
        str | None, typer.Option(metavar="FILE.csv", help="Also write every answer beside its system.")
    ] = None,
    as_json: options.Json = False,
) -> None:
    """Read the raters' files into means, agreement and the Turing-test rate."""
    results = summjax.read_ratings(key, files, table=table)
    if as_json:
        print(json.dumps(results))
    else:
        from summjax.tools.tables.ratings import print_ratings

        print_ratings(results)
