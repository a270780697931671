"""`summjax triples`."""

import contextlib
import itertools
import json
import sys
from collections.abc import Iterator
from typing import Annotated

import typer

from summjax.cli import options
from summjax.cli.inputs import read_inputs


def triples(
    inputs: options.Inputs = None,
    lines: options.Lines = False,
    as_json: options.Json = False,
    max_words: Annotated[
        int | None,
        typer.Option(help="Parse only sentences that begin in the first N words.", min=1, metavar="N"),
    ] = None,
    processes: Annotated[
        int | None, typer.Option(help="By default one for each core.", min=1, metavar="N")
    ] = None,
    supplied: options.Triples = None,
    source_column: options.SourceColumn = None,
) -> None:
    """Find the (subject, relation, object) facts of English texts, in order."""
    from summjax.knowledge.extraction import mentions
    from summjax.knowledge.formats import as_record

    texts, again = itertools.tee(read_inputs(inputs, source_column, lines))
    results = mentions(texts, supplied=supplied, max_words=max_words, processes=processes)
    with _without_torch():
        for number, (found, text) in enumerate(zip(results, again, strict=True), start=1):
            if as_json:
                print(json.dumps(as_record(text, found)))
            else:
                for mention in found:
                    print(number, *mention.triple, sep="\t")


@contextlib.contextmanager
def _without_torch() -> Iterator[None]:
    """spaCy imports PyTorch wherever it is installed, which takes as long as a thousand sentences."""
    sys.modules.setdefault("torch", None)  # type: ignore[arg-type]
    try:
        yield
    finally:
        if sys.modules["torch"] is None:
            del sys.modules["torch"]
