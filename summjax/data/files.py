"""Reading lines from, and writing whole, plain or compressed files."""

import contextlib
import io
import itertools
import os
import sys
import uuid
from collections.abc import Iterator
from pathlib import Path
from typing import IO

from xopen import xopen

from summjax.errors import InputError

PathLike = str | os.PathLike[str]

STANDARD_INPUT = "-"
COMPRESSED_SUFFIXES = (".gz", ".xz", ".bz2")
_STREAMS = ("/dev/stdout", "/dev/stderr", "/dev/fd/")
MAX_LINE_CHARACTERS = 20_000_000


def plain_name(path: PathLike) -> str:
    """The file's name in lower case, without its compression suffix."""
    name = Path(Path(path).name.lower())
    return name.stem if name.suffix in COMPRESSED_SUFFIXES else name.name


def display_name(path: PathLike) -> str:
    return "standard input" if path == STANDARD_INPUT else str(path)


def read_lines(path: PathLike) -> Iterator[str]:
    """The lines of a UTF-8 file, or of standard input for "-", without their line ends."""
    name, number = display_name(path), 0
    try:
        with sys.stdin.buffer if path == STANDARD_INPUT else xopen(path, "rb", threads=0) as binary:
            # Escaping bad bytes, and looking for them line by line, lets the error name the line.
            text = io.TextIOWrapper(binary, encoding="utf-8-sig", errors="surrogateescape", newline="\n")
            for number in itertools.count(1):
                line = text.readline(MAX_LINE_CHARACTERS + 1)
                if not line:
                    return
                if len(line) > MAX_LINE_CHARACTERS:
                    raise InputError(f"{name}, line {number}: over {MAX_LINE_CHARACTERS:,} characters long")
                if "\0" in line or not is_unicode(line):
                    raise InputError(f"{name}, line {number}: not UTF-8 text; save the file as UTF-8")
                if number == 1 and not line.endswith("\n"):  # Old Mac line ends, or just one line.
                    yield from line.removesuffix("\r").split("\r")
                else:
                    yield line.rstrip("\r\n")
    except InputError:
        raise
    except Exception as error:  # Each decompressor has an error class of its own.
        place = f"{name}, line {number}" if number else name
        raise InputError(f"{place}: {getattr(error, 'strerror', None) or error}") from error


def is_unicode(text: str) -> bool:
    """False if `text` holds a lone surrogate, which no file can store."""
    try:
        return text.isascii() or bool(text.encode())
    except UnicodeEncodeError:
        return False


@contextlib.contextmanager
def whole_file(path: PathLike) -> Iterator[IO[str]]:
    """Opens a text file for writing that appears under its name only once it is complete."""
    if Path(path).is_dir():
        raise InputError(f"{path}: is a folder; name a file to write")
    is_stream = str(path).startswith(_STREAMS) or (Path(path).exists() and not Path(path).is_file())
    if is_stream:  # It can't be replaced, and a file behind it is not ours to empty.
        with Path(path).open("a", encoding="utf-8") as file:
            yield file
        return
    target = Path(path).resolve()
    if not target.parent.is_dir():
        raise InputError(f"{path}: the folder {target.parent} does not exist")
    partial = target.with_name(f".{uuid.uuid4().hex[:8]}.{target.name}")
    try:
        with xopen(partial, "wt", encoding="utf-8", threads=0) as file:
            yield file
        if target.exists():
            partial.chmod(target.stat().st_mode)
        partial.replace(target)
    finally:
        partial.unlink(missing_ok=True)
