"""`summjax score`."""

import dataclasses
import json
import logging
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any

import typer

import summjax
from summjax.base.choices import Stemmer
from summjax.base.errors import InputError
from summjax.cli import options
from summjax.data.files import STANDARD_INPUT, display_name
from summjax.data.records import Columns, read_sources, read_summaries

logger = logging.getLogger(__name__)

_Rows = list[tuple[int, tuple[str, ...]]]
_change = options.in_panel("Changes to the protocol")


def score(
    summaries: Annotated[
        str, typer.Argument(help="One summary a line, JSON Lines or a table; - is standard input.")
    ],
    references: Annotated[
        list[str], typer.Argument(help="The same; each file adds references to every summary.")
    ],
    protocol: options.Protocol = None,
    metrics: options.Metrics = None,
    sources: Annotated[
        str | None, typer.Option(metavar="FILE", help="The source texts, to measure copying and facts.")
    ] = None,
    checker: options.Checker = None,
    triples: options.Triples = None,
    as_json: options.Json = False,
    perl_layout: Annotated[bool, typer.Option("--perl-layout", help="Print as ROUGE-1.5.5 does.")] = False,
    perl_inputs: Annotated[
        Path | None, typer.Option(metavar="FOLDER", help="Also write the texts as input for ROUGE-1.5.5.")
    ] = None,
    summary_column: Annotated[
        str | None, typer.Option(help="The field of SUMMARIES that holds them.")
    ] = None,
    reference_column: Annotated[
        str | None, typer.Option(help="The field of REFERENCES that holds them.")
    ] = None,
    source_column: options.SourceColumn = None,
    encoding: options.Encoding = None,
    max_bytes: Annotated[
        int | None, _change(help="Score only the first N bytes.", min=1, metavar="N")
    ] = None,
    max_words: Annotated[
        int | None, _change(help="Score only the first N words.", min=1, metavar="N")
    ] = None,
    stemmer: Annotated[
        Stemmer | None,
        _change(help="wordnet, porter (the same without irregular forms), nltk or none.", metavar="NAME"),
    ] = None,
    best_reference: Annotated[
        bool, _change("--best-reference", help="Keep each example's best reference.")
    ] = False,
    keep_lines: Annotated[bool, _change("--keep-lines", help="Never split lines into sentences.")] = False,
) -> None:
    """Score summaries against references."""
    # Imported here so that --help needn't wait for numpy.
    from summjax.metrics import check_references, names, perl_script
    from summjax.metrics.protocols import find_protocol

    flags = {"stemmer": stemmer, "best_reference": best_reference, "keep_lines": keep_lines}
    changes: dict[str, Any] = {name: value for name, value in flags.items() if value}
    if max_bytes or max_words:
        changes |= {"max_bytes": max_bytes, "max_words": max_words}
    chosen = dataclasses.replace(find_protocol(protocol), **changes)
    only_rouge = all(map(names.is_rouge, names.choose_metrics(metrics, chosen))) and not sources
    if perl_layout and (as_json or not chosen.follows_perl or not only_rouge):
        raise InputError(
            "--perl-layout needs a --protocol, prints only ROUGE, and can't be combined with --json"
        )
    if [summaries, *references, sources].count(STANDARD_INPUT) > 1:
        raise InputError("only one of the files can be standard input")

    summary_rows = list(read_summaries(summaries, Columns(None, summary_column, encoding)))
    files = [(path, _read_references(path, Columns(None, reference_column, encoding))) for path in references]
    source_texts = list(read_sources(sources, Columns(source_column, None, encoding))) if sources else None
    blanks = [(summaries, [not any(map(str.strip, texts)) for _, texts in summary_rows])]
    blanks += [(path, [not any(map(str.strip, texts)) for _, texts in rows]) for path, rows in files]
    if sources and source_texts is not None:
        blanks.append((sources, [not text.strip() for text in source_texts]))
    count = _count_examples(blanks)
    summary_texts = _one_each(summaries, summary_rows[:count])
    reference_texts = check_references(
        [[text for _, rows in files for text in rows[index][1]] for index in range(count)],
        place=lambda index: _empty_reference(files, index),
    )

    if perl_inputs:
        perl_script.write_perl_inputs(perl_inputs, summary_texts, reference_texts, chosen)
    result = summjax.score(
        summary_texts,
        reference_texts,
        protocol=chosen,
        metrics=metrics,
        sources=source_texts and source_texts[:count],
        checker=checker,
        triples=triples,
    )
    if chosen.test_examples and len(references) > chosen.test_references:
        logger.warning(
            f"only {display_name(summaries)} was scored, with {' and '.join(references)} as references; "
            "score each system's file in a call of its own"
        )
    if as_json:
        print(json.dumps(result))
    elif perl_layout:
        print(perl_script.perl_layout(result), end="")
    else:
        from summjax.tools.tables.scores import print_scores

        print_scores(result)


def _read_references(path: str, columns: Columns) -> _Rows:
    try:
        return list(read_summaries(path, columns))
    except InputError as error:  # The reader knows only the one flag.
        raise InputError(str(error).replace("--summary-column", "--reference-column")) from error


def _count_examples(blanks: Sequence[tuple[str, list[bool]]]) -> int:
    """The length that all files share. Blank lines after the last reference are no examples."""
    count = max(
        (index + 1 for _, flags in blanks for index, blank in enumerate(flags) if not blank), default=0
    )
    if any(len(flags) < count for _, flags in blanks):
        counts = ", ".join(f"{display_name(path)} has {len(flags):,}" for path, flags in blanks)
        raise InputError(f"the files need the same number of lines: {counts}")
    if not count:
        raise InputError(f"{display_name(blanks[1][0])}: the file is empty")
    return count


def _one_each(path: str, rows: _Rows) -> list[str]:
    for line, texts in rows:
        if len(texts) > 1:
            raise InputError(
                f"{path}, line {line}: {len(texts)} summaries where one is expected; "
                "give the summaries first and the references after them"
            )
    return [texts[0] for _, texts in rows]


def _empty_reference(files: Sequence[tuple[str, _Rows]], index: int) -> str:
    path, line = next(
        (path, rows[index][0]) for path, rows in files if not all(map(str.strip, rows[index][1]))
    )
    return f"{display_name(path)}, line {line}"
