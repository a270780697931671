"""Summaries as lines of output: in input order, from one host, and continued after a kill."""

import contextlib
import importlib.metadata
import itertools
import json
from collections.abc import Iterable, Iterator
from typing import Any

from summjax.base.summarizer import Summarizer
from summjax.data.files import PathLike, as_path, is_stream, whole_file
from summjax.data.journal import Journal
from summjax.devices import hosts
from summjax.text.sentences import on_one_line


def write_summaries(
    summarizer: Summarizer, texts: Iterable[str], output: PathLike | None, as_json: bool, **options: Any
) -> None:
    """To standard output if `output` is None."""

    def lines(share: Iterator[str]) -> Iterator[str]:
        for result in summarizer.stream(share, **options):
            yield (
                json.dumps(result.as_dict(), ensure_ascii=False)
                if as_json
                else on_one_line(summarizer.for_one_line(result.summary))
            )

    def job() -> str:
        return repr((summarizer.identity, as_json, sorted(options.items())))

    if hosts.count() > 1:
        hosts.require_same({"model or options": job()})
    if output is None or is_stream(as_path(output)):
        with whole_file(output) if output and hosts.is_first() else contextlib.nullcontext() as file:
            for line in hosts.share_out(texts, lines):
                print(line, file=file)
    elif hosts.is_first():
        with Journal(output, importlib.metadata.version("summjax") + job()) as journal:
            done, rest = journal.skip_done(texts)
            hosts.exchange(done, "looking for finished results")
            to_summarize, to_record = itertools.tee(rest)
            for line in hosts.share_out(to_summarize, lines):
                journal.add(next(to_record), line)
            journal.finish()
    else:
        done = hosts.exchange(None, "looking for finished results")[0]
        list(hosts.share_out(itertools.islice(texts, done, None), lines))  # Only the first host gets lines.
