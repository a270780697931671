"""An output file of one line for each input, which a killed job continues instead of starting again."""

import contextlib
import hashlib
import itertools
import json
import logging
import time
from collections.abc import Callable, Iterable, Iterator
from typing import Self

import filelock

from summjax.base.cache import cache_folder
from summjax.base.errors import InputError, writing_to
from summjax.data.files import PathLike, as_path, check_writable, is_bucket

logger = logging.getLogger(__name__)

_SECONDS_WORTH_KEEPING = 10


class Journal(contextlib.ExitStack):
    """Finished lines gather in a hidden file, each with the digest of its job, its input and itself.

    So a line is reused only for the very input, model and options that made it, and only if undamaged.
    """

    def __init__(self, output: PathLike, job: str, with_fields: bool = True) -> None:
        """`with_fields`: whether a line holds its input's id, file and kept columns."""
        super().__init__()
        self._output, self._job, self._with_fields = output, job, with_fields
        target = as_path(output)
        self._path = (
            cache_folder("unfinished") / hashlib.sha256(str(target).encode()).hexdigest()
            if is_bucket(output)
            else target.with_name(f".{target.name}.partial")
        )

    def __enter__(self) -> Self:
        check_writable(self._output)
        self.enter_context(writing_to(self._output))
        lock = self._path.with_suffix(".lock")
        try:
            self.enter_context(filelock.FileLock(lock).acquire(blocking=False))
        except filelock.Timeout:
            raise InputError(f"{self._output}: another process is writing this file") from None
        self.callback(lock.unlink, missing_ok=True)
        self._path.touch(mode=0o600)
        self.callback(self._remove_if_empty)
        self._file = self.enter_context(self._path.open("a+b"))
        self._worth_keeping_from = time.monotonic() + _SECONDS_WORTH_KEEPING
        if not self._path.stat().st_size:
            self.push(self._drop_quick_work)
        return self

    def skip_done(self, inputs: Iterable[str]) -> tuple[int, Iterator[str]]:
        """How many of `inputs` have their lines already, and the rest of them."""
        inputs, done, end = iter(inputs), 0, 0
        self._file.seek(0)
        for entry in self._file:
            text = next(inputs, None)
            if text is None or entry != self._entry(text, entry.partition(b" ")[2]):
                inputs = itertools.chain([] if text is None else [text], inputs)
                break
            done, end = done + 1, end + len(entry)
        self._file.truncate(end)
        if done:
            logger.info("Continuing %s after %s finished results", self._output, f"{done:,}")
        return done, inputs

    def add(self, text: str, line: str) -> None:
        self._file.write(self._entry(text, line.encode()))
        self._file.flush()

    def finish(self, save: Callable[[PathLike, Iterator[str]], None]) -> None:
        self._file.seek(0)
        save(self._output, (entry.partition(b" ")[2].decode() for entry in self._file))
        self._file.truncate(0)

    def _drop_quick_work(self, kind: type[BaseException] | None, *_: object) -> None:
        """A mistake that shows at once leaves nothing behind."""
        if kind and issubclass(kind, InputError) and time.monotonic() < self._worth_keeping_from:
            self._file.truncate(0)

    def _remove_if_empty(self) -> None:
        if not self._path.stat().st_size:
            self._path.unlink()

    def _entry(self, text: str, line: bytes) -> bytes:
        content = (
            json.dumps([self._job, text, self._with_fields and getattr(text, "fields", {})]).encode() + line
        )
        return hashlib.blake2b(content, digest_size=8).hexdigest().encode() + b" " + line
