"""Reading lines from, and writing whole, plain or compressed files, local or in a bucket."""

import codecs
import contextlib
import errno
import functools
import hashlib
import io
import itertools
import os
import re
import shutil
import sys
import tempfile
import uuid
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import IO, Any, BinaryIO, cast

from xopen import xopen

from summjax.base.errors import InputError, writing_to
from summjax.data.buckets import bucket_path, is_bucket, list_objects, upload

PathLike = str | os.PathLike[str]

STANDARD_INPUT = "-"
COMPRESSED_SUFFIXES = (".gz", ".xz", ".bz2")
_STREAMS = ("/dev/stdout", "/dev/stderr", "/dev/fd/")
MAX_LINE_CHARACTERS = 20_000_000
MAX_DOCUMENT_BYTES = 200_000_000
_BLOCK_BYTES = 1 << 18
_FENCE = re.compile(r"`{3,} ?\w*\s*")
# Marking bad bytes, and looking for the mark afterwards, lets the error name the line.
codecs.register_error("summjax.mark", lambda error: ("\udc80", cast(UnicodeDecodeError, error).end))


def plain_name(path: PathLike) -> str:
    """The file's name in lower case, without its compression suffix."""
    name = os.path.basename(path).lower()  # noqa: PTH119 - pathlib is slow for 300,000 stories.
    return name.rpartition(".")[0] if name.endswith(COMPRESSED_SUFFIXES) else name


def display_name(path: PathLike) -> str:
    return "standard input" if path == STANDARD_INPUT else str(path)


def path_list(paths: PathLike | Iterable[PathLike]) -> list[PathLike]:
    return [paths] if isinstance(paths, str | os.PathLike) else list(paths)


def as_path(path: PathLike) -> Path:
    """An absolute local path or, for a URL, a bucket path with the same interface, which Orbax takes too."""
    return bucket_path(os.fspath(path)) if is_bucket(path) else Path(path).absolute()


@contextlib.contextmanager
def open_bytes(path: PathLike) -> Iterator[BinaryIO]:
    """A file, local or in a bucket, as it is stored. What goes wrong while it is read is an InputError."""
    stdin = sys.stdin  # Held, or Python would abort on closing it at exit while a thread waits for input.
    try:
        with stdin.buffer if path == STANDARD_INPUT else as_path(path).open("rb") as file:
            buffered = io.BufferedReader(cast(io.RawIOBase, file), _BLOCK_BYTES) if is_bucket(path) else file
            yield cast(BinaryIO, buffered)
    except InputError:
        raise
    except FileNotFoundError as error:
        raise InputError(f"{path}: {os.strerror(errno.ENOENT)}") from error
    except Exception as error:  # Each decompressor, file format and bucket has an error class of its own.
        raise InputError(f"{display_name(path)}: {getattr(error, 'strerror', None) or error}") from error


@contextlib.contextmanager
def open_decompressed(path: PathLike) -> Iterator[io.BufferedReader]:
    with open_bytes(path) as stored, xopen(stored, "rb", threads=0) as file:
        yield cast(io.BufferedReader, file)


def read_lines(
    path: PathLike, longest: int = MAX_LINE_CHARACTERS, encoding: str | None = None
) -> Iterator[str]:
    """The lines of a file, or of standard input for "-", without their line ends.

    `encoding` is None where no flag can change it from UTF-8.
    """

    def blocks() -> Iterator[list[str]]:
        with open_decompressed(path) as file:
            yield from _blocks_of_lines(file, path, longest, encoding)

    return itertools.chain.from_iterable(blocks())


def lines_in(file: io.BufferedIOBase, path: PathLike, encoding: str) -> Iterator[str]:
    return itertools.chain.from_iterable(_blocks_of_lines(file, path, MAX_LINE_CHARACTERS, encoding))


def read_whole(file: io.BufferedIOBase, most: int = MAX_DOCUMENT_BYTES) -> bytes:
    data = io.BytesIO()
    while block := file.read1(_BLOCK_BYTES):
        data.write(block)
        if data.tell() > most:
            raise ValueError(f"over {most:,} bytes, the limit for one document of its kind")
    return data.getvalue()


def decoded(data: bytes, path: PathLike, encoding: str | None) -> str:
    blocks = _blocks_of_lines(io.BytesIO(data), path, len(data), encoding or "UTF-8")
    return "\n".join(itertools.chain.from_iterable(blocks))


def is_fence(line: str) -> bool:
    """Whether it opens or closes a block of Markdown, as around a file that was copied from a page."""
    return line.startswith("```") and bool(_FENCE.fullmatch(line))


def joined(path: PathLike, lines: Iterable[str], most: int, *, fences: bool = False) -> str:
    """A whole document, with each line where it was."""
    text = io.StringIO()
    for line in lines:
        text.write("\n" if not fences and is_fence(line) else f"{line}\n")
        if text.tell() > most:
            raise InputError(f"{display_name(path)}: over {most:,} characters long")
    return text.getvalue()[:-1]


def _blocks_of_lines(
    file: io.BufferedIOBase, path: PathLike, longest: int, encoding: str | None
) -> Iterator[list[str]]:
    codec = codecs.lookup(encoding or "utf-8").name
    decoder = codecs.getincrementaldecoder("utf-8-sig" if codec == "utf-8" else codec)("summjax.mark")
    name, count, rest = display_name(path), 0, ""
    while True:
        block = file.read1(_BLOCK_BYTES)
        text = decoder.decode(block, final=not block)
        if block and "\n" not in text and len(rest) <= longest and _is_text(text):
            rest += text  # In place, so that a long line is not copied for every block.
            continue
        lines = text.split("\n")
        lines[0] = rest + lines[0]
        if len(lines[0]) > longest:
            raise InputError(f"{name}, line {count + 1}: over {longest:,} characters long")
        if not _is_text(text):
            bad = [*map(_is_text, lines)].index(False)
            cause = f"not {encoding or 'UTF-8'} text" + " (binary, or UTF-16)" * ("\0" in lines[bad])
            advice = "save the file as UTF-8" + ", or name its encoding with --encoding" * bool(encoding)
            raise InputError(f"{name}, line {count + 1 + bad}: {cause}; {advice}")
        has_returns = "\r" in text or lines[0].endswith("\r")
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


def list_folder(path: str) -> tuple[list[str], list[str]]:
    """The sorted names of its files, and of its folders."""
    if is_bucket(path):
        is_folder = {name: info["type"] == "directory" for name, info in list_objects(as_path(path)).items()}
    else:
        with os.scandir(path or "/") as entries:
            is_folder = {entry.name: entry.is_dir() for entry in entries}
    names = sorted(is_folder)
    return [name for name in names if not is_folder[name]], [name for name in names if is_folder[name]]


@contextlib.contextmanager
def local_copy(path: PathLike) -> Iterator[Path]:
    """For libraries that open files by themselves. A local file is its own copy."""
    if not is_bucket(path):
        yield Path(path)
        return
    with tempfile.TemporaryDirectory() as folder:
        with open_bytes(path) as stored, (local := Path(folder, "copy")).open("wb") as file:
            shutil.copyfileobj(stored, file, _BLOCK_BYTES)
        yield local


def content_stamps(paths: Iterable[str], first_bytes: int | None = None) -> Iterator[bytes]:
    """Each changes with its file's content, and is the same on every host. Nothing is downloaded."""
    listing = functools.cache(lambda folder: list_objects(as_path(folder)))
    for path in paths:
        if is_bucket(path):
            folder, _, name = path.rpartition("/")
            info = listing(folder).get(name, {})
            yield repr([info.get(key) for key in ("size", "crc32c", "md5Hash", "ETag")]).encode()
            continue
        with open_bytes(path) as file:
            content = io.BytesIO(file.read(first_bytes)) if first_bytes else cast(io.BufferedReader, file)
            yield hashlib.file_digest(content, "sha256").digest()


@contextlib.contextmanager
def whole_file(path: PathLike, *, binary: bool = False) -> Iterator[IO[Any]]:
    """Opens a file for writing that appears under its name only once it is complete."""
    target = as_path(path)
    mode, encoding = ("b", None) if binary else ("t", "utf-8")
    check_writable(path)
    if is_stream(target):  # It can't be replaced, and is not ours to empty.
        with writing_to(path), target.open("a" + mode, encoding=encoding) as file:
            yield file
        return
    compression = target.suffix[1:].lower() if target.suffix.lower() in COMPRESSED_SUFFIXES else None
    with (
        writing_to(path),
        _uploaded(target) if is_bucket(path) else _renamed(path) as partial,
        xopen(partial, "wb" if binary else "wt", threads=0, format=compression) as file,
    ):
        yield file


def check_writable(path: PathLike) -> None:
    target = as_path(path)
    if target.is_dir():
        raise InputError(f"{path}: is a folder; name a file to write")
    if not (is_bucket(path) or is_stream(target) or target.resolve().parent.is_dir()):
        raise InputError(f"{path}: the folder {target.resolve().parent} does not exist")


def first_line_replaced(path: PathLike) -> str:
    """The first with any content in the file that writing to `path` would replace, or else nothing."""
    target = as_path(path)
    lines = read_lines(path) if target.is_file() and not is_stream(target) else ()
    return next(filter(str.strip, lines), "")


def is_pipe(path: PathLike) -> bool:
    """Whether reading it may have to wait for another program, or for a person."""
    if path == STANDARD_INPUT:
        return not sys.stdin.seekable() or sys.stdin.isatty()
    return not is_bucket(path) and not Path(path).is_file()


def is_stream(path: Path) -> bool:
    return not is_bucket(path) and (
        str(path).startswith(_STREAMS) or (path.exists() and not (path.is_file() or path.is_dir()))
    )


@contextlib.contextmanager
def _renamed(path: PathLike) -> Iterator[Path]:
    target = Path(path).resolve()
    partial = target.with_name(f".{uuid.uuid4().hex[:8]}.{target.name}")
    try:
        with _nameless_until_complete(partial) as scratch:
            yield scratch
        if target.exists():
            partial.chmod(target.stat().st_mode)
        partial.replace(target)
    finally:
        partial.unlink(missing_ok=True)


@contextlib.contextmanager
def _nameless_until_complete(path: Path) -> Iterator[Path]:
    """Where the system allows it, so that not even a kill leaves part of a file behind."""
    descriptor = None
    with contextlib.suppress(AttributeError, OSError):  # Only Linux does, and not on NFS.
        descriptor = os.open(path.parent, os.O_TMPFILE | os.O_WRONLY, 0o666)
    if descriptor is None:
        yield path
        return
    with os.fdopen(descriptor, "wb"):
        yield (nameless := Path(f"/proc/self/fd/{descriptor}"))
        os.link(nameless, path, src_dir_fd=descriptor)  # Only with a descriptor does Python follow the link.


@contextlib.contextmanager
def _uploaded(target: Path) -> Iterator[Path]:
    """Writing straight to a bucket won't do: closing the file after an error would publish the part."""
    with tempfile.TemporaryDirectory() as folder:
        yield (partial := Path(folder, target.name))
        upload(partial, target)
