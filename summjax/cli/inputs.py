"""What `summarize`, `keywords` and `triples` share: the documents to read, and where their results go."""

import dataclasses
from collections.abc import Iterable
from typing import Any

from summjax.base.errors import InputError
from summjax.base.summarizer import Together
from summjax.data.buckets import is_bucket
from summjax.data.documents import read_documents
from summjax.data.files import STANDARD_INPUT, as_path, plain_name
from summjax.data.formats.result_tables import TABLE_SUFFIXES
from summjax.data.records import JSON_LINES_SUFFIXES, is_plain_text


def choose_output(output: str | None, as_json: bool) -> tuple[str | None, bool]:
    """The file, or None for standard output, and whether it gets records."""
    if output is None or output == "-":
        return None, as_json
    has_records = plain_name(output).endswith(JSON_LINES_SUFFIXES + TABLE_SUFFIXES)
    if not (has_records or is_plain_text(output) or plain_name(output).endswith(".md")):
        raise InputError(f"{output}: results are written as .txt, .jsonl, .csv, .tsv or .parquet")
    return output, as_json or has_records


def read_inputs(
    inputs: list[str] | None,
    output: str | None,
    as_json: bool,
    *,
    keep: list[str] | None,
    together: bool = False,
    triples: str | None = None,
    **reading: Any,
) -> Iterable[str]:
    if keep and (together or not as_json):
        raise InputError(
            "--keep needs --json or a table as the output, and can't be combined with --together"
        )
    documents = read_documents(inputs or STANDARD_INPUT, keep=keep or (), **reading)
    if output is not None:
        if any(_is_same_file(path, output) for path in filter(None, [*documents.files, triples])):
            raise InputError(f"{output}: is an input too, and would be overwritten")
    else:  # The shell has just made the file that follows its >.
        files = [
            path
            for path in documents.files
            if path not in documents.in_folders or not _is_same_file(path, "/dev/stdout")
        ]
        documents = dataclasses.replace(documents, files=files)
    return map(Together, [documents]) if together else documents


def _is_same_file(path: str, output: str) -> bool:
    place, target = as_path("/dev/stdin" if path == STANDARD_INPUT else path), as_path(output)
    if is_bucket(path) or is_bucket(output):
        return place == target
    return target.is_file() and place.exists() and target.samefile(place)
