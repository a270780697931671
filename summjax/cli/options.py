"""Options that several commands share."""

import contextlib
import functools
from collections.abc import Callable
from typing import Annotated, Any

import typer

from summjax.base import choices
from summjax.cli import completion
from summjax.cli.groups import Group
from summjax.data import fields
from summjax.devices import hosts

MODEL_HELP = (
    "A run, a checkpoint, an export, a Hugging Face id or folder, "
    "a method (lead, lexrank, textrank, kmeans, meanshift, dbscan), "
    "or two that extract and then compress, such as lexrank+runs/a."
)
DATA_HELP = "A folder of splits, one file of records, a bucket URL of either, or tfds:NAME."

Models = Annotated[
    list[str],
    typer.Argument(
        help=f"{MODEL_HELP} Or oracle. The first is the baseline.", autocompletion=completion.methods
    ),
]
Data = Annotated[str, typer.Option(help=DATA_HELP)]
Split = Annotated[
    str, typer.Option(help="train, validation, test, another split of a TFDS data set, or all.")
]
Limit = Annotated[int | None, typer.Option(help="Only the first N examples.", metavar="N")]
Page = Annotated[str, typer.Option("--output", "-o", metavar="PAGE.html", help="The page to write.")]
Json = Annotated[bool, typer.Option("--json", help="Print JSON instead of text.")]
Encoding = Annotated[
    str | None, typer.Option(metavar="NAME", help="Of text that is not UTF-8, such as cp1252 or utf-16.")
]
Language = Annotated[
    str | None, typer.Option(metavar="CODE", help="For sentences and stop words, such as de; by default en.")
]
SourceColumn = Annotated[str | None, typer.Option(help="The field that holds the source text.")]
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


def in_panel(panel: str) -> Callable[..., Any]:
    return functools.partial(typer.Option, rich_help_panel=panel)


_search = in_panel("Decoding (defaults come from the model)")
_extractive = in_panel("Extractive methods")
_pod = in_panel("Several hosts (a pod and Slurm need none of these)")

Fast = Annotated[bool | None, _search("--fast", help="Trade a little exactness for speed.")]
Precision = Annotated[choices.Precision | None, _search(help="Of a neural model's matmuls.")]


def _columns(
    source_column: SourceColumn = None,
    summary_column: Annotated[str | None, typer.Option(help="The field that holds the summary.")] = None,
    encoding: Encoding = None,
) -> fields.Columns:
    return fields.Columns(source_column, summary_column, encoding)


def _hosts(
    coordinator: Annotated[str | None, _pod(metavar="HOST:PORT", help="Where process 0 listens.")] = None,
    processes: Annotated[int | None, _pod(help="How many there are in all.")] = None,
    process_id: Annotated[int | None, _pod(help="This one's number, from 0.")] = None,
    host_timeout: Annotated[
        int, _pod(metavar="SECONDS", help="How long a host waits for the others.")
    ] = hosts.DEFAULT_TIMEOUT,
) -> contextlib.AbstractContextManager[None]:
    return hosts.join_hosts(coordinator, processes, process_id, timeout=host_timeout)


def _decoding(
    language: Language = None,
    beam_size: Annotated[int | None, _search(help="1 is greedy search.")] = None,
    min_length: Annotated[int | None, _search(help="In the model's tokens.")] = None,
    max_length: Annotated[int | None, _search(help="In the model's tokens; for an extract, words.")] = None,
    max_bytes: Annotated[int | None, _search(help="In bytes of UTF-8.")] = None,
    sentences: Annotated[int | None, _search(help="At most this many sentences.")] = None,
    tokenized: Annotated[
        bool | None, _search("--tokenized/--raw", help="Whether the input is tokenized already.")
    ] = None,
    fast: Fast = None,
    precision: Precision = None,
    overrides: Annotated[
        list[str] | None,
        _search(
            "--set", metavar="KEY=VALUE", help="Any decoding key, such as block_ngrams=3 or position_bias=0."
        ),
    ] = None,
    redundancy: Annotated[
        choices.Redundancy | None, _extractive(metavar="NAME", help="trigrams, mmr, duplicates or none.")
    ] = None,
    plain: Annotated[bool | None, _extractive("--plain", help="The method as its paper gives it.")] = None,
) -> dict[str, Any]:
    """Those that were given, as keyword arguments. A flag overrules --set."""
    given = {name: value for name, value in locals().items() if value is not None and name != "overrides"}
    return _assigned(overrides) | given if overrides else given


def decoding_without(*names: str) -> Group:
    return Group(_decoding, without=names)


Columns = Annotated[fields.Columns, Group(_columns)]
Hosts = Annotated[contextlib.AbstractContextManager[None], Group(_hosts)]
Decoding = Annotated[dict[str, Any], Group(_decoding)]


def _assigned(overrides: list[str]) -> dict[str, Any]:
    from summjax.base.yaml_text import parse_assignment
    from summjax.extractive.config import split_options
    from summjax.summarizers import OWN_OPTIONS

    assigned = {key.removeprefix("decoding."): value for key, value in map(parse_assignment, overrides)}
    split_options({key: value for key, value in assigned.items() if key not in {*OWN_OPTIONS, "kernels"}})
    return assigned
