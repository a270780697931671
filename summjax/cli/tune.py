"""`summjax tune`."""

import json
from typing import Annotated

import typer

import summjax
from summjax.cli import completion, options


def tune(
    model: Annotated[str, typer.Argument(help="A run, checkpoint or export. It stays as it is.")],
    data: Annotated[str, typer.Option(help="Held-out pairs, such as DUC-2003.")],
    output: Annotated[str, typer.Option("--output", "-o", metavar="FOLDER", help="Where the export goes.")],
    split: Annotated[
        str | None, typer.Option(help="By default validation; or all of one file, or a lone test split.")
    ] = None,
    limit: options.Limit = None,
    protocol: Annotated[
        str,
        typer.Option(
            metavar="NAME",
            help="How ROUGE is taken: duc2004 is recall at 75 bytes.",
            autocompletion=completion.protocols,
        ),
    ] = "duc2004",
    metric: Annotated[
        str,
        typer.Option(metavar="NAME", help="One kind of ROUGE, or bleu.", autocompletion=completion.metrics),
    ] = "rouge1",
    rounds: Annotated[int, typer.Option(help="Decode the data at most this many times.")] = 8,
    source_column: options.SourceColumn = None,
    summary_column: options.SummaryColumn = None,
    encoding: options.Encoding = None,
    as_json: options.Json = False,
    beam_size: options.BeamSize = None,
    min_length: options.MinLength = None,
    max_length: options.MaxLength = None,
    tokenized: options.Tokenized = None,
    overrides: options.DecodingOverrides = None,
) -> None:
    """Tune the search's feature weights (ABS+), and export the model with them."""
    chosen = options.decoding_options(
        overrides, beam_size=beam_size, min_length=min_length, max_length=max_length, tokenized=tokenized
    )
    columns = summjax.Columns(source_column, summary_column, encoding)
    result = summjax.tune(
        model,
        data,
        output,
        split=split,
        limit=limit,
        protocol=protocol,
        metric=metric,
        rounds=rounds,
        columns=columns,
        **chosen,
    )
    if as_json:
        print(json.dumps(result))
        return
    print(*(f"{key}: {weight:g}" for key, weight in result["weights"].items()), sep="\n")
    scores = "{metric} {measure}: {before:.2f} before, {after:.2f} after".format(**result)
    print(f"{scores}, on the {result['examples']:,} tuning examples")
    print(f"Saved in {output}")
