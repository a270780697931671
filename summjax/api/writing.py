"""Results as output: in input order, from one host, with their inputs' ids, and continued after a kill."""

import contextlib
import dataclasses
import importlib.metadata
import itertools
import json
import sys
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from summjax.base.counted_warnings import summed_warnings
from summjax.base.errors import InputError, writing_to
from summjax.base.summarizer import Summarizer, Summary
from summjax.data.bursts import in_bursts
from summjax.data.documents import Documents
from summjax.data.files import PathLike, as_path, is_pipe, is_stream, plain_name, whole_file
from summjax.data.formats.result_tables import TABLE_SUFFIXES, write_table
from summjax.data.journal import Journal
from summjax.devices import hosts
from summjax.text.sentences import on_one_line

Result = dict[str, Any]
_Work = Callable[[Iterator[str]], Iterator[str]]

_SUMMARY_KEYS = {field.name for field in dataclasses.fields(Summary)}


def write_summaries(
    summarizer: Summarizer, texts: Iterable[str], output: PathLike | None, as_json: bool, **options: Any
) -> None:
    def as_line(result: Result) -> str:
        return on_one_line(summarizer.for_one_line(result["summary"])) + "\n"

    def job() -> str:
        return repr((summarizer.identity, as_json, sorted(options.items())))

    def summarize(share: Iterator[str]) -> Iterator[Result]:
        return (result.as_dict() for result in summarizer.stream(share, **options))

    if hosts.count() > 1:
        hosts.require_same({"model or options": job()})
    write_results(texts, summarize, output, None if as_json else as_line, job)


def write_results(
    texts: Iterable[str],
    find: Callable[[Iterator[str]], Iterable[Result]],
    output: PathLike | None,
    as_text: Callable[[Result], str] | None,
    job: Callable[[], str] | None = None,
) -> None:
    """To standard output if `output` is None, and as JSON or a table unless `as_text` spells each result.

    `job` names all that decides the results. With it, a file is continued after a kill.
    """

    def work(share: Iterator[str]) -> Iterator[str]:
        if as_text:
            return map(as_text, find(share))
        share, again = itertools.tee(share)
        return itertools.starmap(_json_line, zip(find(share), again, strict=True))

    if output is None or (is_stream(as_path(output)) and not _is_table(output)):
        _print(texts, work, output)
    elif job is None:
        _save(output, work(_unless_all_blank(texts, output)))
    elif hosts.is_primary():
        with Journal(output, importlib.metadata.version("summjax") + job(), not as_text) as journal:
            done, rest = journal.skip_done(_unless_all_blank(texts, output))
            hosts.all_gather(done, "looking for finished results")
            to_summarize, to_record = itertools.tee(rest)
            for line in hosts.map_sharded(to_summarize, work):
                journal.add(next(to_record), line)
            journal.finish(_save)
    else:
        done = hosts.all_gather(None, "looking for finished results")[0]
        list(hosts.map_sharded(itertools.islice(texts, done, None), work))  # Only the first host gets lines.


def _json_line(result: Result, text: str) -> str:
    """A kept column, such as the reference `summary`, makes way for the result's own key."""
    carried = {
        f"input_{name}" if name in result or name in _SUMMARY_KEYS else name: value
        for name, value in getattr(text, "fields", {}).items()
    }
    return json.dumps(carried | result, ensure_ascii=False) + "\n"


def _print(texts: Iterable[str], work: _Work, output: PathLike | None) -> None:
    stays_open = isinstance(texts, Documents) and any(map(is_pipe, texts.files)) and hosts.count() == 1
    opened: Any = whole_file(output) if output and hosts.is_primary() else contextlib.nullcontext(sys.stdout)
    with summed_warnings(), writing_to(output or "standard output"), opened as file:
        for line in in_bursts(texts, work, file.flush) if stays_open else hosts.map_sharded(texts, work):
            file.write(line)


def _save(output: PathLike, lines: Iterable[str]) -> None:
    if _is_table(output):
        write_table(output, map(json.loads, lines))
    else:
        with whole_file(output) as file:
            file.writelines(lines)


def _is_table(output: PathLike) -> bool:
    return plain_name(output).endswith(TABLE_SUFFIXES)


def _unless_all_blank(texts: Iterable[str], output: PathLike) -> Iterator[str]:
    """A command that fails before the pipe leaves the input empty, which must not cost an earlier output."""
    blank = True
    for text in texts:
        blank = blank and not text.strip()
        yield text
    if blank and as_path(output).is_file():
        raise InputError(f"the input is empty, so {output} is left as it is")
