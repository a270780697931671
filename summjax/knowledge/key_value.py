"""Strings by key, in SQLite, so that a corpus's triples need not fit in memory."""

import hashlib
import logging
import sqlite3
import zlib
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TypeVar

from summjax.base.errors import InputError

logger = logging.getLogger(__name__)
T = TypeVar("T")

_WAIT_SECONDS = 600  # For another process's write.
_KEYS_PER_QUERY = 500
_SCHEMA = """
CREATE TABLE IF NOT EXISTS checked (key TEXT, value BLOB, checksum INTEGER);
CREATE INDEX IF NOT EXISTS checked_by_key ON checked (key)
"""


def digest(text: str) -> str:
    return hashlib.blake2b(text.encode(errors="surrogatepass"), digest_size=12).hexdigest()


class KeyValueStore:
    """A key may have several values. With a path it is a cache, which forgets what is damaged."""

    def __init__(self, path: Path | None = None) -> None:
        self._path = path
        self._database = self._connect()
        self._transact(lambda: self._database.executescript(_SCHEMA))

    def add(self, entries: Iterable[tuple[str, str]]) -> None:
        encoded = ((key, value.encode()) for key, value in entries)
        rows = ((key, value, zlib.crc32(key.encode() + value)) for key, value in encoded)
        self._transact(lambda: self._database.executemany("INSERT INTO checked VALUES (?, ?, ?)", rows))

    def find(self, keys: Iterable[str]) -> list[tuple[str, str]]:
        wanted = list(dict.fromkeys(keys))
        return [
            (key.decode(), value.decode())
            for start in range(0, len(wanted), _KEYS_PER_QUERY)
            for key, value, checksum in self._rows(wanted[start : start + _KEYS_PER_QUERY])
            if key and value is not None and zlib.crc32(key + value) == checksum
        ]

    def close(self) -> None:
        self._database.close()

    def _rows(self, keys: list[str]) -> list[tuple[bytes | None, bytes | None, int]]:
        columns = "CAST(key AS BLOB), CAST(value AS BLOB), checksum"
        query = f"SELECT DISTINCT {columns} FROM checked WHERE key IN ({','.join('?' * len(keys))})"
        return self._transact(lambda: self._database.execute(query, keys).fetchall())

    def _connect(self) -> sqlite3.Connection:
        return sqlite3.connect(self._path or "", _WAIT_SECONDS, check_same_thread=False)

    def _transact(self, work: Callable[[], T]) -> T:
        try:
            with self._database:
                return work()
        except sqlite3.DatabaseError as error:
            if not (self._path and error.sqlite_errorname.startswith(("SQLITE_CORRUPT", "SQLITE_NOTADB"))):
                raise InputError(f"{self._path or 'the temporary folder'}: {error}") from error
        logger.warning("%s: this part of the cache is damaged, so it is made again", self._path)
        self.close()
        self._path.unlink(missing_ok=True)
        self._database = self._connect()
        with self._database:
            self._database.executescript(_SCHEMA)
            return work()
