"""LCSTS's PART files. They look like XML but are not, and their texts are not escaped."""

import re
from collections.abc import Iterator

from summjax.base.errors import InputError
from summjax.data.fields import Record, Wanted
from summjax.data.files import PathLike, read_lines

_LEAST_RELEVANCE = 3
_MAX_RECORD_LINES = 1000


def read_lcsts(path: PathLike, wanted: Wanted) -> Iterator[Record]:
    """The pairs without a human score, as in part I, or with one of 3 or more."""
    for line, document in _documents(path, wanted.columns.text_encoding):
        source, summary = _between(document, "short_text"), _between(document, "summary")
        if source is None or summary is None:
            raise InputError(f"{path}, line {line}: a <doc> needs a <summary> and a <short_text>")
        score = _between(document, "human_label")
        if score is not None and not re.fullmatch("[1-5]", score):
            raise InputError(f"{path}, line {line}: <human_label> must be from 1 to 5, not {score[:20]!r}")
        if score is None or int(score) >= _LEAST_RELEVANCE:
            yield Record(source, (summary,), line)


def _documents(path: PathLike, encoding: str) -> Iterator[tuple[int, str]]:
    start = 0
    lines: list[str] = []
    for number, line in enumerate(map(str.strip, read_lines(path, encoding=encoding)), start=1):
        if line.startswith(("<doc ", "<doc>")):
            if lines:
                break
            start = number
        elif not lines:
            if line:
                raise InputError(f"{path}, line {number}: expected <doc id=...>, as in LCSTS")
            continue
        lines.append(line)
        if line.endswith("</doc>"):
            yield start, "\n".join(lines)
            lines = []
        elif len(lines) > _MAX_RECORD_LINES:
            break
    if lines:
        raise InputError(f"{path}, line {start}: this <doc> has no </doc>")


def _between(document: str, tag: str) -> str | None:
    start, end = document.find(f"<{tag}>"), document.rfind(f"</{tag}>")
    return document[start + len(tag) + 2 : end].strip() if 0 <= start < end else None
