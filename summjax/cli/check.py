"""`summjax check`."""

import itertools
import json
import logging
import statistics
from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated

import typer

import summjax
from summjax.base.errors import InputError
from summjax.cli import options
from summjax.data.files import display_name
from summjax.data.records import Columns, read_claims

if TYPE_CHECKING:
    from summjax.facts.checker import Verdict

logger = logging.getLogger(__name__)


def check(
    pairs: Annotated[
        str,
        typer.Argument(
            help="JSON Lines, CSV, TSV or Parquet with source and claim (or summary); - is standard input."
        ),
    ],
    model: options.Checker = None,
    as_json: options.Json = False,
    source_column: options.SourceColumn = None,
    summary_column: options.SummaryColumn = None,
    encoding: options.Encoding = None,
    precision: options.Precision = None,
) -> None:
    """Judge whether summaries say only what their sources say, and show the evidence."""
    records = _read_pairs(pairs, Columns(source_column, summary_column, encoding))
    first = next(records, None)  # A wrong file must not cost a download.
    if first is None:
        raise InputError(f"{display_name(pairs)}: has no records")
    checker = summjax.load_checker(model, precision=precision)
    scores, consistent = [], 0
    for number, verdict in enumerate(checker.stream(itertools.chain([first], records)), start=1):
        print(json.dumps(verdict.as_dict(), ensure_ascii=False) if as_json else _described(number, verdict))
        scores.append(verdict.score)
        consistent += verdict.consistent
    score = 100 * statistics.fmean(scores)
    logger.info(f"{consistent:,} of {len(scores):,} are consistent; factual score {score:.1f}")


def _read_pairs(path: str, columns: Columns) -> Iterator[tuple[str, str]]:
    for source, summaries, line in read_claims(path, columns):
        if len(summaries) > 1:
            raise InputError(f"{display_name(path)}, line {line}: has several summaries; give each a record")
        yield source, summaries[0]


def _described(number: int, verdict: "Verdict") -> str:
    lines = [f"{number}: {'consistent' if verdict.consistent else 'INCONSISTENT'} {verdict.probability:.2f}"]
    for sentence in verdict.sentences:
        lines += [f"  {sentence.probability:.2f} {sentence.claim}", f"       source: {sentence.evidence}"]
    return "\n".join(lines)
