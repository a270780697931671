"""`summjax triples`."""

import contextlib
import itertools
import sys
from collections.abc import Iterator
from typing import Annotated, Any

import typer

from summjax.cli import options
from summjax.cli.inputs import choose_output, read_inputs


def triples(
    inputs: options.Inputs = None,
    lines: options.Lines = False,
    output: options.Output = None,
    as_json: options.Json = False,
    keep: options.Keep = None,
    max_words: Annotated[
        int | None,
        typer.Option(help="Parse only sentences that begin in the first N words.", min=1, metavar="N"),
    ] = None,
    processes: Annotated[
        int | None, typer.Option(help="By default one for each core.", min=1, metavar="N")
    ] = None,
    supplied: options.Triples = None,
    source_column: options.SourceColumn = None,
    encoding: options.Encoding = None,
) -> None:
    """Find the (subject, relation, object) facts of English texts, in order."""
    from summjax.api.writing import write_results
    from summjax.knowledge.extraction import mentions
    from summjax.knowledge.formats import as_record

    numbers = itertools.count(1)

    def find(texts: Iterator[str]) -> Iterator[dict[str, Any]]:
        texts, again = itertools.tee(texts)
        results = mentions(texts, supplied=supplied, max_words=max_words, processes=processes)
        return (as_record(text, found) for found, text in zip(results, again, strict=True))

    def as_lines(result: dict[str, Any]) -> str:
        number = str(next(numbers))
        return "".join("\t".join((number, *triple)) + "\n" for triple in result["triples"])

    output, as_json = choose_output(output, as_json)
    reading: dict[str, Any] = {"lines": lines, "source_column": source_column, "encoding": encoding}
    texts = read_inputs(inputs, output, as_json, keep=keep, triples=supplied, **reading)
    with _without_torch():
        write_results(texts, find, output, None if as_json else as_lines)


@contextlib.contextmanager
def _without_torch() -> Iterator[None]:
    """spaCy imports PyTorch wherever it is installed, which takes as long as a thousand sentences."""
    sys.modules.setdefault("torch", None)  # type: ignore[arg-type]
    try:
        yield
    finally:
        if sys.modules["torch"] is None:
            del sys.modules["torch"]
