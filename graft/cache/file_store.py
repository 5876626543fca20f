"""The SQLite file in which a per-file query keeps what it has measured.

It maps keys to bytes within named spaces. All of it can be computed again, so a database that
cannot be read counts as empty, and one that cannot be written costs only time.
"""

import contextlib
import os
import sqlite3
import zlib
from collections.abc import Collection, Iterable, Iterator, Mapping

from graft.cache.store import Cache
from graft.fastpath import dependencies
from graft.system import files
from graft.system.reporter import Reporter

FILE_NAME = "files-1.sqlite"  # with the format's version, so that two releases can share a cache

_SCHEMA = """CREATE TABLE IF NOT EXISTS entries (
    space INTEGER, key BLOB, value BLOB, compressed INTEGER, checksum INTEGER,
    PRIMARY KEY (space, key)
) WITHOUT ROWID"""
_COLUMNS = "SELECT key, value, compressed, checksum FROM entries WHERE space = ?"
_SECONDS_TO_WAIT = 3
_KEYS_AT_ONCE = 900
_WORTH_COMPRESSING = 300


class FileStore:
    """For one thread. A space is named by a hexadecimal digest."""

    def __init__(self, cache: Cache, query: str, reporter: Reporter) -> None:
        self._cache, self._reporter = cache, reporter
        self.path = f"{cache.directory}/{query}/{FILE_NAME}"
        self._connection: sqlite3.Connection | None = None
        self._readable = self._writable = True

    def close(self) -> None:
        if self._connection:
            self._connection.close()
        self._connection = None

    def get(self, space: str, keys: Collection[str]) -> dict[str, bytes]:
        """Return the values of those keys that are stored."""
        found: dict[str, bytes] = {}
        encoded = sorted(map(os.fsencode, keys))
        for start in range(0, len(encoded), _KEYS_AT_ONCE):
            some = encoded[start : start + _KEYS_AT_ONCE]
            found.update(self._select(space, f" AND key IN ({','.join('?' * len(some))})", some))
        return found

    def items(self, space: str) -> Iterator[tuple[str, bytes]]:
        return self._select(space, "", ())

    def put(self, space: str, values: Mapping[str, bytes]) -> bool:
        """Store values. If that fails, warn and return False."""
        rows, number = [], _number(space)
        for key, value in values.items():
            raw, is_long = os.fsencode(key), len(value) >= _WORTH_COMPRESSING
            stored = zlib.compress(value, 1) if is_long else value
            rows.append((number, raw, stored, is_long, _checksum(number, raw, value)))
        return self._change("INSERT OR REPLACE INTO entries VALUES (?, ?, ?, ?, ?)", rows)

    def delete(self, space: str, keys: Iterable[str]) -> bool:
        rows = [(_number(space), os.fsencode(key)) for key in keys if os.path.exists(self.path)]
        return self._change("DELETE FROM entries WHERE space = ? AND key = ?", rows)

    def _select(
        self, space: str, condition: str, parameters: Iterable[bytes]
    ) -> Iterator[tuple[str, bytes]]:
        if not self._readable or not dependencies.exists(self.path):
            return
        dependencies.track(self.path)
        number, rows = _number(space), []
        try:
            rows = self._connect().execute(_COLUMNS + condition, (number, *parameters)).fetchall()
        except (sqlite3.Error, OSError) as error:
            if "no such table" not in str(error):  # another process is just making it
                self._readable = self._writable = self._recover(error, "read")
        for key, stored, compressed, checksum in rows:
            with contextlib.suppress(zlib.error, TypeError):
                value = zlib.decompress(stored) if compressed else stored
                if _checksum(number, key, value) == checksum:
                    yield os.fsdecode(key), value
                    continue
            self._reporter.warn(f"passing over damaged values in {self.path}")

    def _change(self, statement: str, rows: Collection[tuple[object, ...]]) -> bool:
        if not rows or not self._writable:
            return not rows
        try:
            self._cache.prepare()
            files.make_private(os.path.dirname(self.path))
            with self._connect() as connection:
                connection.execute("BEGIN IMMEDIATE")
                connection.execute(_SCHEMA)
                connection.executemany(statement, rows)
        except (sqlite3.Error, OSError) as error:
            self._writable = self._recover(error, "write to")
            return False
        return True

    def _connect(self) -> sqlite3.Connection:
        if self._connection is None:
            if os.path.lexists(self.path) and not os.path.isfile(self.path):
                raise sqlite3.DatabaseError("it is not a regular file")
            self._connection = sqlite3.connect(self.path, _SECONDS_TO_WAIT, isolation_level=None)
            self._connection.text_factory = bytes
            # A kill cannot damage it even so, and checksums catch what a power cut may do.
            self._connection.execute("PRAGMA synchronous = OFF")
        return self._connection

    def _recover(self, error: Exception, action: str) -> bool:
        """Warn of an error, and remove a damaged database. Returns whether to try it again."""
        self.close()
        dependencies.mark_uncacheable()
        code = getattr(error, "sqlite_errorcode", 0) & 0xFF
        if type(error) is sqlite3.DatabaseError or code == sqlite3.SQLITE_ERROR:
            with contextlib.suppress(OSError):
                files.remove(self.path)
                files.remove(f"{self.path}-journal")
                self._reporter.warn(f"starting the damaged {self.path} afresh: {error}")
                return True
        self._reporter.warn(f"cannot {action} {self.path}: {getattr(error, 'strerror', error)}")
        return False


def _number(space: str) -> int:
    return int(space[:15], 16)


def _checksum(space: int, key: bytes, value: bytes) -> int:
    return zlib.crc32(value, zlib.crc32(key + b"\0", space & 0xFFFFFFFF))
