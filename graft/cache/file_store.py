"""The SQLite file in which a per-file query keeps what it has measured.

It maps keys to bytes within named spaces. All of it can be computed again, so a database that
cannot be read counts as empty, and one that cannot be written costs only time.
"""

import contextlib
import os
import sqlite3
import stat
import time
import zlib
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from itertools import chain
from typing import Any, NamedTuple

from graft.cache.store import DATABASE, Cache, remove
from graft.errors import GraftError
from graft.fastpath import dependencies
from graft.system import files
from graft.system.reporter import Reporter

_SCHEMA = """CREATE TABLE entries (
    space INTEGER, key BLOB, value BLOB, compressed INTEGER, made INTEGER, checksum INTEGER,
    PRIMARY KEY (space, key)
) WITHOUT ROWID"""
_COLUMNS = "SELECT key, value, compressed, made, checksum FROM entries WHERE space = ?"
_SPACES = "SELECT DISTINCT space FROM entries"
_SECONDS_BETWEEN_WAITS = 60
_KEYS_AT_ONCE, _ROWS_AT_ONCE = 900, 150  # an older SQLite takes 999 parameters
_WORTH_A_SCAN = 10_000  # keys; a row is read three times as fast as it is searched for
_WORTH_COMPRESSING = 300
_ANY_PATH = "surrogateescape"
_DERIVED = 0  # in place of the time at which a value was made

# Damage can also show as a message that is not UTF-8, or as a value of an absurd size.
_FAILURES = (sqlite3.Error, OSError, UnicodeError, MemoryError)
_DAMAGE = (
    sqlite3.SQLITE_CONSTRAINT,
    sqlite3.SQLITE_CORRUPT,
    sqlite3.SQLITE_ERROR,  # such as a column that is missing
    sqlite3.SQLITE_NOTADB,
)

# By path, after a lock was waited for in vain. Each request of a batch would else wait again.
_impatient_until: dict[str, float] = {}


class ValueRow(NamedTuple):
    key: str
    made: int  # when the value was measured, in milliseconds since 1970
    value: bytes


class FileStore:
    """For one thread at a time. A space is named by a hexadecimal digest."""

    def __init__(self, cache: Cache, query: str, reporter: Reporter, patience: float = 3) -> None:
        self._cache, self._reporter = cache, reporter
        self._patience = patience  # the seconds to wait for a lock
        self.path = f"{cache.directory}/{query}/{DATABASE}"
        self.healthy = True  # nothing has failed so far
        self._connection: sqlite3.Connection | None = None
        self._opened: object = None  # the identity of the file that the connection is to
        self._warned: set[str] = set()

    def close(self) -> None:
        """Let go of the file, until it is next used."""
        if self._connection:
            self._connection.close()
        self._connection = None

    def generation(self) -> int:
        """Return a number that changes whenever values are deleted, or 0 if there are none."""
        return next((row[0] for row in self._read("PRAGMA user_version")), 0)

    def uses(self, space: str) -> bool:
        return bool(self._read("SELECT 1 FROM entries WHERE space = ? LIMIT 1", [_number(space)]))

    def get(self, space: str, keys: Collection[str]) -> dict[str, bytes]:
        """Return the values of those keys that are stored."""
        if len(keys) > _WORTH_A_SCAN:
            return {key: value for key, _, value in self._select(space, "", ()) if key in keys}
        found: dict[str, bytes] = {}
        encoded = sorted(key.encode(errors=_ANY_PATH) for key in keys)
        for start in range(0, len(encoded), _KEYS_AT_ONCE):
            some = encoded[start : start + _KEYS_AT_ONCE]
            rows = self._select(space, f" AND key IN ({','.join('?' * len(some))})", some)
            found |= {key: value for key, _, value in rows if key in keys}
        return found

    def rows(self, space: str) -> Iterator[ValueRow]:
        return map(ValueRow._make, self._select(space, "", ()))

    def put(self, space: str, values: Mapping[str, bytes]) -> bool:
        """Store values that were just measured. If that fails, warn and return False."""
        now = time.time_ns() // 1_000_000
        return self.put_rows(space, ((key, now, value) for key, value in values.items()))

    def put_derived(self, space: str, values: Mapping[str, bytes]) -> bool:
        """Store what was computed from other values. It goes as soon as any value is deleted."""
        return self.put_rows(space, ((key, _DERIVED, value) for key, value in values.items()))

    def put_rows(self, space: str, rows: Iterable[tuple[str, int, bytes]]) -> bool:
        packed, number = [], _number(space)
        for key, made, value in rows:
            raw, is_long = key.encode(errors=_ANY_PATH), len(value) >= _WORTH_COMPRESSING
            stored = zlib.compress(value, 1) if is_long else value
            packed.append(
                (number, raw, stored, +is_long, made, _checksum(number, raw, made, value))
            )
        packed.sort()
        for _ in range(2 if packed else 0):  # the second time, into a new database
            try:
                with self._transaction() as connection:
                    for start in range(0, len(packed), _ROWS_AT_ONCE):
                        some = packed[start : start + _ROWS_AT_ONCE]
                        marks = ",".join(["(?,?,?,?,?,?)"] * len(some))
                        statement = f"INSERT OR REPLACE INTO entries VALUES {marks}"
                        connection.execute(statement, [*chain.from_iterable(some)])
                return True
            except _FAILURES as error:
                if not self._start_afresh(error):
                    self._warn(f"cannot write to {self.path}: {_reason(error)}")
                    break
        self._cache.write_failed |= bool(packed)
        return not packed

    def delete(self, keys: Collection[str], spaces: Sequence[str] = ()) -> bool:
        """Delete keys from some spaces or all, and return whether any went. Raises GraftError."""
        if not os.path.lexists(self.path):
            return False
        try:
            with self._transaction() as connection:
                numbers = [*map(_number, spaces)] or [row[0] for row in connection.execute(_SPACES)]
                rows = (
                    (number, key.encode(errors=_ANY_PATH)) for number in numbers for key in keys
                )
                done = connection.executemany("DELETE FROM entries WHERE space=? AND key=?", rows)
                derived = connection.execute("DELETE FROM entries WHERE made = ?", [_DERIVED])
                _new_generation(connection)
                return done.rowcount + derived.rowcount > 0
        except _FAILURES as error:
            if self._start_afresh(error):
                return True
            raise GraftError(
                f"cannot remove the old values from {self.path}: {_reason(error)}",
                "Try again once it can be written, or delete that file.",
            ) from None

    def _select(
        self, space: str, condition: str, parameters: Iterable[bytes]
    ) -> Iterator[tuple[str, int, bytes]]:
        number = _number(space)
        for row in self._read(_COLUMNS + condition, (number, *parameters)):
            key, stored, compressed, made, checksum = row
            try:
                value = zlib.decompress(stored) if compressed else stored
                intact = _checksum(number, key, made, value) == checksum
            except (zlib.error, TypeError):
                intact = False
            if intact:
                yield key.decode(errors=_ANY_PATH), made, value
            else:
                self._warn(f"passing over damaged values in {self.path}")

    def _read(self, statement: str, parameters: Sequence[object] = ()) -> list[Any]:
        if not dependencies.exists(self.path):
            return []
        try:
            return self._connect().execute(statement, parameters).fetchall()
        except _FAILURES as error:
            is_new = "no such table" in _reason(error)  # another process is just making it
            if not is_new and not self._start_afresh(error):
                self._warn(f"cannot read {self.path}: {_reason(error)}")
            return []

    @contextlib.contextmanager
    def _transaction(self) -> Iterator[sqlite3.Connection]:
        if not os.path.lexists(self.path):
            self._cache.claim()
            files.make_private(os.path.dirname(self.path))
            with contextlib.suppress(FileExistsError):
                os.close(os.open(self.path, os.O_CREAT | os.O_EXCL, 0o600))
        with self._connect() as connection:
            connection.execute("BEGIN IMMEDIATE")
            if not connection.execute("PRAGMA table_info(entries)").fetchall():
                connection.execute(_SCHEMA)
                _new_generation(connection)
            yield connection
        if _impatient_until.pop(self.path, None):
            self.close()

    def _connect(self) -> sqlite3.Connection:
        """Return a connection to the file that has the path now. Another may have had it before."""
        if (identity := _identity(self.path)) != self._opened:
            self.close()
        if self._connection is None:
            self._opened = identity
            if identity and not os.path.isfile(self.path):
                raise _NotAFile("it is not a regular file")
            seconds = self._patience if self._is_patient() else 0
            self._connection = sqlite3.connect(self.path, timeout=seconds, isolation_level=None)
            self._connection.text_factory = bytes
            # A kill cannot damage it even so, and checksums catch what a power cut may do.
            self._connection.execute("PRAGMA synchronous = OFF")
            self._connection.execute("PRAGMA cache_size = -16000")  # KiB
            # A batch of values touches most pages, and each page is a write of its own.
            self._connection.execute("PRAGMA page_size = 16384")  # only for a new database
        return self._connection

    def _start_afresh(self, error: BaseException) -> bool:
        """Remove the database if an error shows that it is damaged. Returns whether it is gone."""
        self.healthy = False
        dependencies.mark_uncacheable()
        if getattr(error, "sqlite_errorcode", 0) == sqlite3.SQLITE_BUSY and self._is_patient():
            _impatient_until[self.path] = time.monotonic() + _SECONDS_BETWEEN_WAITS
        # While the connection is open, no new file can get the identity of the old one.
        with contextlib.closing(self), contextlib.suppress(OSError):
            if _identity(self.path) != self._opened:
                return True
            if self._is_damage(error):
                with files.directory_lock(os.path.dirname(self.path)):
                    if _identity(self.path) == self._opened:
                        remove(self.path)
                self._warn(f"starting the damaged {self.path} afresh: {_reason(error)}")
                return True
        return False

    def _is_patient(self) -> bool:
        return _impatient_until.get(self.path, 0) <= time.monotonic()

    def _is_damage(self, error: BaseException) -> bool:
        code = getattr(error, "sqlite_errorcode", 0)
        if code == sqlite3.SQLITE_READONLY:  # its header may say so
            return os.access(self.path, os.W_OK)
        return code & 0xFF in _DAMAGE or isinstance(error, _NotAFile | UnicodeError | MemoryError)

    def _warn(self, message: str) -> None:
        dependencies.mark_uncacheable()
        if message not in self._warned:
            self._warned.add(message)
            self._reporter.warn(message)


class _NotAFile(sqlite3.DatabaseError):
    pass


def _identity(path: str) -> tuple[int, int, int] | None:
    try:
        status = os.lstat(path)
    except OSError:
        return None
    return status.st_dev, status.st_ino, stat.S_IFMT(status.st_mode)


def _new_generation(connection: sqlite3.Connection) -> None:
    connection.execute(f"PRAGMA user_version = {int.from_bytes(os.urandom(4)) >> 1 | 1}")


def _reason(error: BaseException) -> str:
    return getattr(error, "strerror", None) or str(error) or type(error).__name__


def _number(space: str) -> int:
    return int(space[:15], 16)


def _checksum(space: int, key: bytes, made: int, value: bytes) -> int:
    return zlib.crc32(value, zlib.crc32(key + b"\0", (space ^ made) & 0xFFFFFFFF))
