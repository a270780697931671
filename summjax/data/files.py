"""Reading lines from, and writing whole, plain or compressed files, local or in a bucket."""

import codecs
import contextlib
import errno
import io
import itertools
import os
import sys
import tempfile
import uuid
from collections.abc import Iterator
from pathlib import Path
from typing import IO, BinaryIO, cast

from xopen import xopen

from summjax.data.buckets import bucket_path, file_system, is_url
from summjax.errors import InputError

PathLike = str | os.PathLike[str]

STANDARD_INPUT = "-"
COMPRESSED_SUFFIXES = (".gz", ".xz", ".bz2")
_STREAMS = ("/dev/stdout", "/dev/stderr", "/dev/fd/")
MAX_LINE_CHARACTERS = 20_000_000
_BLOCK_BYTES = 1 << 18


def plain_name(path: PathLike) -> str:
    """The file's name in lower case, without its compression suffix."""
    name = Path(Path(path).name.lower())
    return name.stem if name.suffix in COMPRESSED_SUFFIXES else name.name


def display_name(path: PathLike) -> str:
    return "standard input" if path == STANDARD_INPUT else str(path)


def as_path(path: PathLike) -> Path:
    """An absolute local path or, for a URL, a bucket path with the same interface, which Orbax takes too."""
    return bucket_path(os.fspath(path)) if is_url(path) else Path(path).absolute()


@contextlib.contextmanager
def open_bytes(path: PathLike) -> Iterator[BinaryIO]:
    """A file, local or in a bucket, as it is stored. What goes wrong while it is read is an InputError."""
    try:
        with sys.stdin.buffer if path == STANDARD_INPUT else as_path(path).open("rb") as file:
            yield cast(BinaryIO, file)
    except InputError:
        raise
    except FileNotFoundError as error:
        raise InputError(f"{path}: {os.strerror(errno.ENOENT)}") from error
    except Exception as error:  # Each decompressor, file format and bucket has an error class of its own.
        raise InputError(f"{display_name(path)}: {getattr(error, 'strerror', None) or error}") from error


@contextlib.contextmanager
def open_decompressed(path: PathLike) -> Iterator[io.BufferedIOBase]:
    with open_bytes(path) as stored:
        buffered = io.BufferedReader(cast(io.RawIOBase, stored), _BLOCK_BYTES) if is_url(path) else stored
        with xopen(buffered, "rb", threads=0) as file:
            yield cast(io.BufferedIOBase, file)


def read_lines(path: PathLike) -> Iterator[str]:
    """The lines of a UTF-8 file, or of standard input for "-", without their line ends."""
    return itertools.chain.from_iterable(_blocks_of_lines(path))


def _blocks_of_lines(path: PathLike) -> Iterator[list[str]]:
    # Escaping bad bytes, and looking for them afterwards, lets the error name the line.
    decoder = codecs.getincrementaldecoder("utf-8-sig")("surrogateescape")
    name, count, rest = display_name(path), 0, ""
    with open_decompressed(path) as file:
        while True:
            block = file.read1(_BLOCK_BYTES)
            text = decoder.decode(block, final=not block)
            lines = text.split("\n")
            lines[0] = rest + lines[0]
            if len(lines[0]) > MAX_LINE_CHARACTERS:
                raise InputError(f"{name}, line {count + 1}: over {MAX_LINE_CHARACTERS:,} characters long")
            if not _is_text(text):
                number = count + 1 + [*map(_is_text, lines)].index(False)
                raise InputError(f"{name}, line {number}: not UTF-8 text; save the file as UTF-8")
            has_returns = "\r" in text or rest.endswith("\r")
            rest = lines.pop()
            count += len(lines)
            yield [line.rstrip("\r") for line in lines] if has_returns else lines
            if not block:
                break
    if rest:  # As the only line, it may be a whole file with old Mac line ends.
        yield [rest.rstrip("\r")] if count else rest.removesuffix("\r").split("\r")


def _is_text(text: str) -> bool:
    return "\0" not in text and is_unicode(text)


def is_unicode(text: str) -> bool:
    """False if `text` holds a lone surrogate, which no file can store."""
    try:
        return text.isascii() or bool(text.encode())
    except UnicodeEncodeError:
        return False


@contextlib.contextmanager
def whole_file(path: PathLike) -> Iterator[IO[str]]:
    """Opens a text file for writing that appears under its name only once it is complete."""
    if as_path(path).is_dir():
        raise InputError(f"{path}: is a folder; name a file to write")
    if is_url(path):
        yield from _uploaded_when_complete(as_path(path))
        return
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


def _uploaded_when_complete(target: Path) -> Iterator[IO[str]]:
    """Writing straight to a bucket won't do: closing the file after an error would publish the part."""
    with tempfile.TemporaryDirectory() as folder:
        local = Path(folder, target.name)
        with xopen(local, "wt", encoding="utf-8", threads=0) as file:
            yield file
        try:
            file_system(target).put_file(str(local), str(target))
        except Exception as error:  # Each service has error classes of its own.
            raise InputError(f"{target}: can't be written ({error})") from error
