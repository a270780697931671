"""Strings by key, in SQLite, so that a corpus's triples need not fit in memory."""

import contextlib
import hashlib
import sqlite3
from collections.abc import Iterable, Iterator
from pathlib import Path

from summjax.base.errors import InputError

_WAIT_SECONDS = 600  # For another process's write.
_KEYS_PER_QUERY = 500


def digest(text: str) -> str:
    return hashlib.blake2b(text.encode(errors="surrogatepass"), digest_size=12).hexdigest()


class Table:
    """A key may have several values. Without a path, the file is temporary."""

    def __init__(self, path: Path | None = None) -> None:
        self._path = path
        with self._explained():
            self._database = sqlite3.connect(path or "", _WAIT_SECONDS, check_same_thread=False)
            self._database.executescript(
                "CREATE TABLE IF NOT EXISTS entries (key TEXT, value TEXT);"
                "CREATE INDEX IF NOT EXISTS by_key ON entries (key)"
            )

    def add(self, entries: Iterable[tuple[str, str]]) -> None:
        with self._explained(), self._database:
            self._database.executemany("INSERT INTO entries VALUES (?, ?)", entries)

    def find(self, keys: Iterable[str]) -> list[tuple[str, str]]:
        wanted, found = list(dict.fromkeys(keys)), list[tuple[str, str]]()
        with self._explained():
            for start in range(0, len(wanted), _KEYS_PER_QUERY):
                some = wanted[start : start + _KEYS_PER_QUERY]
                query = f"SELECT DISTINCT key, value FROM entries WHERE key IN ({','.join('?' * len(some))})"
                found += self._database.execute(query, some)
        return found

    def close(self) -> None:
        self._database.close()

    @contextlib.contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.DatabaseError as error:
            advice = "; it is only a cache, and may be deleted" if self._path else ""
            raise InputError(f"{self._path or 'the temporary folder'}: {error}{advice}") from error
