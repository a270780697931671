"""The commands that give a result for each text: `summarize`, `keywords` and `triples`."""

import contextlib
import itertools
import sys
from collections.abc import Iterator
from typing import Annotated, Any

import typer

import summjax
from summjax.base.errors import InputError
from summjax.cli import completion, options
from summjax.cli.groups import Group
from summjax.cli.inputs import Files


def summarize(
    model: Annotated[str, typer.Argument(help=options.MODEL_HELP, autocompletion=completion.methods)],
    *,
    files: Annotated[Files, Group(Files)],
    decoding: options.Decoding,
    most_consistent: Annotated[
        bool, typer.Option("--most-consistent", help="Of the n best summaries, take the best supported.")
    ] = False,
    checker: options.Checker = None,
    triples: options.Triples = None,
    all_hosts: options.Hosts,
) -> None:
    """Summarize texts: one line of output for each, in order."""
    precision = decoding.pop("precision", None)
    decoding |= {} if triples is None else {"triples": triples}
    chooses = most_consistent or checker is not None
    if not files.as_json and (decoding.get("inspect") or (decoding.get("n_best", 1) != 1 and not chooses)):
        raise InputError("inspect and n_best show their results only with --json")

    with all_hosts, files.texts(triples) as texts:
        from summjax.api.writing import write_summaries
        from summjax.runs.loading import find_method

        if precision and find_method(model) and not chooses:
            raise InputError(f"{model} has no use for --precision, which is for neural models")
        summarizer = summjax.load(model, precision=precision, kernels=decoding.pop("kernels", None))
        if chooses:
            decoding["most_consistent"] = summjax.load_checker(checker, precision=precision)
        write_summaries(summarizer, texts, files.output, files.as_json, **decoding)


def keywords(
    files: Annotated[Files, Group(Files)],
    count: Annotated[int, typer.Option(help="At most this many for each text.", min=1, metavar="N")] = 10,
    language: options.Language = None,
) -> None:
    """Find the key words and phrases of texts: one line of output for each, in order."""
    from summjax.api.writing import write_results

    def find(texts: Iterator[str]) -> Iterator[dict[str, Any]]:
        return ({"keywords": summjax.keywords(text, count, language=language)} for text in texts)

    def as_line(result: dict[str, Any]) -> str:
        return ", ".join(result["keywords"]) + "\n"

    with files.texts() as texts:
        write_results(texts, find, files.output, None if files.as_json else as_line)


def triples(
    files: Annotated[Files, Group(Files, without=("together",))],
    max_words: Annotated[
        int | None,
        typer.Option(help="Parse only sentences that begin in the first N words.", min=1, metavar="N"),
    ] = None,
    processes: Annotated[
        int | None, typer.Option(help="By default one for each core.", min=1, metavar="N")
    ] = None,
    supplied: options.Triples = None,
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

    with files.texts(supplied) as texts, _without_torch():
        write_results(texts, find, files.output, None if files.as_json else as_lines)


@contextlib.contextmanager
def _without_torch() -> Iterator[None]:
    """spaCy imports PyTorch wherever it is installed, which takes as long as a thousand sentences."""
    sys.modules.setdefault("torch", None)  # type: ignore[arg-type]
    try:
        yield
    finally:
        if sys.modules["torch"] is None:
            del sys.modules["torch"]
