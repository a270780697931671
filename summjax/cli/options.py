"""Options that several commands share."""

from typing import Annotated, Any

import typer

Json = Annotated[bool, typer.Option("--json", help="Print JSON instead of text.")]
SourceColumn = Annotated[str | None, typer.Option(help="The field that holds the source text.")]
SummaryColumn = Annotated[str | None, typer.Option(help="The field that holds the summary.")]
Protocol = Annotated[
    str | None,
    typer.Option(metavar="NAME", help="The papers' settings: gigaword, duc2004, cnndm, xsum or lcsts."),
]
Metrics = Annotated[
    str | None,
    typer.Option(
        metavar="LIST",
        help="Separated by commas: rouge (the default set), rouge1 to rouge9, rougeL, rougeLsum, rougeW, "
        "rougeS, rougeSU, rougeSU4, bleu, meteor, cider, novel, repeated, copied, length.",
    ),
]
Overrides = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="KEY=VALUE", help="Change a config key, such as training.batch_size=32."),
]

_DECODING = "Decoding (defaults come from the model)"
BeamSize = Annotated[int | None, typer.Option(help="1 is greedy search.", rich_help_panel=_DECODING)]
MinLength = Annotated[int | None, typer.Option(help="In the model's tokens.", rich_help_panel=_DECODING)]
MaxLength = Annotated[int | None, typer.Option(help="In the model's tokens.", rich_help_panel=_DECODING)]
Sentences = Annotated[
    int | None, typer.Option(help="At most this many sentences.", rich_help_panel=_DECODING)
]
Tokenized = Annotated[
    bool | None,
    typer.Option(
        "--tokenized/--raw", help="Whether the input is tokenized already.", rich_help_panel=_DECODING
    ),
]
DecodingOverrides = Annotated[
    list[str] | None,
    typer.Option(
        "--set",
        metavar="KEY=VALUE",
        help="Any decoding key, such as block_ngrams=3.",
        rich_help_panel=_DECODING,
    ),
]


def decoding_options(overrides: list[str] | None, **flags: Any) -> dict[str, Any]:
    from summjax.search_config import SearchConfig
    from summjax.yaml_text import parse_assignment

    assigned = {key.removeprefix("decoding."): value for key, value in map(parse_assignment, overrides or ())}
    SearchConfig.check(assigned)
    return assigned | {name: value for name, value in flags.items() if value is not None}
