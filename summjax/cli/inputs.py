"""What `summarize`, `keywords` and `triples` share: the documents to read, and where their results go."""

import contextlib
import dataclasses
from collections.abc import Iterable, Iterator
from typing import Annotated

import typer

from summjax.base.errors import InputError
from summjax.base.summarizer import Together
from summjax.cli import options
from summjax.data.buckets import is_bucket
from summjax.data.documents import read_documents
from summjax.data.files import STANDARD_INPUT, as_path, plain_name
from summjax.data.formats.result_tables import TABLE_SUFFIXES
from summjax.data.records import JSON_LINES_SUFFIXES, is_plain_text


@dataclasses.dataclass
class Files:
    """The options that name the input and the output."""

    inputs: Annotated[
        list[str] | None,
        typer.Argument(
            help="Text, HTML, Markdown, PDF, .eml, JSON Lines, CSV, TSV, Parquet or .xlsx files, or folders; "
            "by default standard input."
        ),
    ] = None
    lines: Annotated[bool, typer.Option("--lines", help="Each line of a text file is a document.")] = False
    together: Annotated[bool, typer.Option("--together", help="One result for all the documents.")] = False
    output: Annotated[
        str | None,
        typer.Option(
            "--output", "-o", metavar="FILE", help="Write here: .txt, .jsonl, .csv, .tsv or .parquet."
        ),
    ] = None
    as_json: options.Json = False
    keep: Annotated[
        list[str] | None,
        typer.Option(metavar="COLUMN", help="Carry this field into the results; repeatable."),
    ] = None
    source_column: options.SourceColumn = None
    encoding: options.Encoding = None

    def __post_init__(self) -> None:
        """From here on, `output` is None for standard output, and `as_json` says whether it gets records."""
        if self.output is None or self.output == "-":
            self.output = None
        elif plain_name(self.output).endswith(JSON_LINES_SUFFIXES + TABLE_SUFFIXES):
            self.as_json = True
        elif not (is_plain_text(self.output) or plain_name(self.output).endswith(".md")):
            raise InputError(f"{self.output}: results are written as .txt, .jsonl, .csv, .tsv or .parquet")

    @contextlib.contextmanager
    def texts(self, triples: str | None = None) -> Iterator[Iterable[str]]:
        """Like `grep -r`, the command goes on past a folder's unreadable file, and fails at the end."""
        if self.keep and (self.together or not self.as_json):
            raise InputError(
                "--keep needs --json or a table as the output, and can't be combined with --together"
            )
        documents = read_documents(
            self.inputs or STANDARD_INPUT,
            keep=self.keep or (),
            lines=self.lines,
            source_column=self.source_column,
            encoding=self.encoding,
        )
        if self.output is not None:
            if any(_is_same_file(path, self.output) for path in filter(None, [*documents.files, triples])):
                raise InputError(f"{self.output}: is an input too, and would be overwritten")
        else:  # The shell has just made the file that follows its >.
            files = [
                path
                for path in documents.files
                if path not in documents.in_folders or not _is_same_file(path, "/dev/stdout")
            ]
            documents = dataclasses.replace(documents, files=files)
        yield map(Together, [documents]) if self.together else documents
        if documents.unreadable:
            raise InputError(
                f"{len(documents.unreadable):,} of {len(documents.files):,} files could not be read; "
                "the results of the others are complete"
            )


def _is_same_file(path: str, output: str) -> bool:
    place, target = as_path("/dev/stdin" if path == STANDARD_INPUT else path), as_path(output)
    if is_bucket(path) or is_bucket(output):
        return place == target
    return target.is_file() and place.exists() and target.samefile(place)
