"""One article a file: CNN/Daily Mail's `.story` and XSum's `.summary`."""

import re
from collections.abc import Iterator

from summjax.base.errors import InputError
from summjax.data.fields import Record, Wanted
from summjax.data.files import PathLike, read_lines

_SENTENCE_ENDS = (*".!?'`\")’”", "-RRB-", "-rrb-")
_SECTION = re.compile(r"\[SN\]([A-Z-]+)\[SN\]")
_SHARE_BOX = {
    *("Share this with", "Copy this link", "These are external links and will open in a new window"),
    *("Email", "Facebook", "LinkedIn", "Linkedin", "Messenger", "Pinterest", "Twitter", "WhatsApp"),
}


def read_story(path: PathLike, wanted: Wanted) -> Iterator[Record]:
    """As See et al. and TFDS do, this ends each line with a full stop: captions and highlights have none."""
    lines = list(filter(None, map(str.strip, read_lines(path, encoding=wanted.columns.text_encoding))))
    tokenized = 2 * sum(line.endswith(" .") for line in lines) > sum(line.endswith(".") for line in lines)
    stop = " ." if tokenized else "."
    article: list[str] = []
    highlights: list[str] = []
    part = article
    for line in lines:
        if line.startswith("@highlight"):
            part = highlights
        else:
            part.append(line if line.endswith(_SENTENCE_ENDS) else line + stop)
    yield Record(" ".join(article), ("\n".join(highlights),), 1)


def read_xsum(path: PathLike, wanted: Wanted) -> Iterator[Record]:
    """As TFDS does, this drops the lines of the page's share box."""
    sections: dict[str, list[str]] = {}
    section: list[str] = []
    for line in filter(None, map(str.strip, read_lines(path, encoding=wanted.columns.text_encoding))):
        if heading := _SECTION.fullmatch(line):
            section = sections.setdefault(heading[1], [])
        elif line not in _SHARE_BOX:
            section.append(line)
    for name in ("FIRST-SENTENCE", "RESTBODY"):
        if name not in sections:
            raise InputError(f"{path}: has no [SN]{name}[SN] section, as XSum's files do")
    yield Record("\n".join(sections["RESTBODY"]), (" ".join(sections["FIRST-SENTENCE"]),), 1)
