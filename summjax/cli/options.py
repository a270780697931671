"""Options that several commands share."""

from typing import Annotated, Any

import typer

from summjax.base import choices
from summjax.cli import completion

MODEL_HELP = (
    "A run, a checkpoint, an export, a Hugging Face id or folder, "
    "a method (lead, lexrank, textrank, kmeans, meanshift, dbscan), "
    "or two that extract and then compress, such as lexrank+runs/a."
)
DATA_HELP = "A folder of splits, one file of records, a bucket URL of either, or tfds:NAME."

Inputs = Annotated[
    list[str] | None,
    typer.Argument(
        help="Text, HTML, Markdown, PDF, .eml, JSON Lines, CSV, TSV, Parquet or .xlsx files, or folders; "
        "by default standard input."
    ),
]
Models = Annotated[
    list[str],
    typer.Argument(
        help=f"{MODEL_HELP} Or oracle. The first is the baseline.", autocompletion=completion.methods
    ),
]
Split = Annotated[
    str, typer.Option(help="train, validation, test, another split of a TFDS data set, or all.")
]
Limit = Annotated[int | None, typer.Option(help="Only the first N examples.", metavar="N")]
Page = Annotated[str, typer.Option("--output", "-o", metavar="PAGE.html", help="The page to write.")]
Lines = Annotated[bool, typer.Option("--lines", help="Each line of a text file is a document.")]
Together = Annotated[bool, typer.Option("--together", help="One result for all the documents.")]
Json = Annotated[bool, typer.Option("--json", help="Print JSON instead of text.")]
Output = Annotated[
    str | None,
    typer.Option("--output", "-o", metavar="FILE", help="Write here: .txt, .jsonl, .csv, .tsv or .parquet."),
]
Keep = Annotated[
    list[str] | None, typer.Option(metavar="COLUMN", help="Carry this field into the results; repeatable.")
]
Encoding = Annotated[
    str | None, typer.Option(metavar="NAME", help="Of text that is not UTF-8, such as cp1252 or utf-16.")
]
Language = Annotated[
    str | None, typer.Option(metavar="CODE", help="For sentences and stop words, such as de; by default en.")
]
SourceColumn = Annotated[str | None, typer.Option(help="The field that holds the source text.")]
SummaryColumn = Annotated[str | None, typer.Option(help="The field that holds the summary.")]
Protocol = Annotated[
    str | None,
    typer.Option(
        metavar="NAME",
        help="The papers' settings: gigaword, duc2004, cnndm, xsum or lcsts.",
        autocompletion=completion.protocols,
    ),
]
Metrics = Annotated[
    str | None,
    typer.Option(
        metavar="LIST",
        autocompletion=completion.metrics,
        help="Separated by commas: rouge (the default set), rouge1 to rouge9, rougeL, rougeLsum, rougeW, "
        "rougeS, rougeSU, rougeSU4, bleu, meteor, cider, novel, repeated, copied, length, "
        "factual, rmr, facts (both).",
    ),
]
Checker = Annotated[
    str | None,
    typer.Option(
        metavar="MODEL", help="What judges facts: an entailment model or a trained fact classifier."
    ),
]
Triples = Annotated[
    str | None,
    typer.Option("--triples", metavar="PATH", help="A file or folder of triples that were made elsewhere."),
]
Overrides = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="KEY=VALUE", help="Change a config key, such as training.batch_size=32."),
]

_DECODING = "Decoding (defaults come from the model)"
BeamSize = Annotated[int | None, typer.Option(help="1 is greedy search.", rich_help_panel=_DECODING)]
MinLength = Annotated[int | None, typer.Option(help="In the model's tokens.", rich_help_panel=_DECODING)]
MaxLength = Annotated[
    int | None, typer.Option(help="In the model's tokens; for an extract, words.", rich_help_panel=_DECODING)
]
MaxBytes = Annotated[int | None, typer.Option(help="In bytes of UTF-8.", rich_help_panel=_DECODING)]
Sentences = Annotated[
    int | None, typer.Option(help="At most this many sentences.", rich_help_panel=_DECODING)
]
Tokenized = Annotated[
    bool | None,
    typer.Option(
        "--tokenized/--raw", help="Whether the input is tokenized already.", rich_help_panel=_DECODING
    ),
]
Fast = Annotated[
    bool | None,
    typer.Option("--fast", help="Trade a little exactness for speed.", rich_help_panel=_DECODING),
]
Precision = Annotated[
    choices.Precision | None,
    typer.Option(help="Of a neural model's products.", rich_help_panel=_DECODING),
]
DecodingOverrides = Annotated[
    list[str] | None,
    typer.Option(
        "--set",
        metavar="KEY=VALUE",
        help="Any decoding key, such as block_ngrams=3 or position_bias=0.",
        rich_help_panel=_DECODING,
    ),
]

_EXTRACTIVE = "Extractive methods"
Redundancy = Annotated[
    choices.Redundancy | None,
    typer.Option(metavar="NAME", help="trigrams, mmr, duplicates or none.", rich_help_panel=_EXTRACTIVE),
]
Plain = Annotated[
    bool | None,
    typer.Option("--plain", help="The method as its paper gives it.", rich_help_panel=_EXTRACTIVE),
]

_HOSTS = "Several hosts (a pod and Slurm need none of these)"
Coordinator = Annotated[
    str | None, typer.Option(metavar="HOST:PORT", help="Where process 0 listens.", rich_help_panel=_HOSTS)
]
Processes = Annotated[int | None, typer.Option(help="How many there are in all.", rich_help_panel=_HOSTS)]
ProcessId = Annotated[int | None, typer.Option(help="This one's number, from 0.", rich_help_panel=_HOSTS)]
HostTimeout = Annotated[
    int, typer.Option(metavar="SECONDS", help="How long a host waits for the others.", rich_help_panel=_HOSTS)
]


def decoding_options(overrides: list[str] | None, **flags: Any) -> dict[str, Any]:
    given = {name: value for name, value in flags.items() if value is not None}
    return _assigned(overrides) | given if overrides else given


def _assigned(overrides: list[str]) -> dict[str, Any]:
    from summjax.base.yaml_text import parse_assignment
    from summjax.extractive.config import split_options
    from summjax.summarizers import OWN_OPTIONS

    assigned = {key.removeprefix("decoding."): value for key, value in map(parse_assignment, overrides)}
    split_options({key: value for key, value in assigned.items() if key not in {*OWN_OPTIONS, "kernels"}})
    return assigned
