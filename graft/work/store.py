"""The state files: read, changed and written back under one lock, and never lost."""

from __future__ import annotations

import contextlib
import copy
import errno
import itertools
import os
import time
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from graft.errors import GraftError
from graft.git import checkouts
from graft.system import files, jsonio, times
from graft.system.signals import shielded
from graft.work.place import Place

LIMIT = 16 << 20
LOG = "log.jsonl"
RESERVED = ("last-completion", "current-task", "dependency-graph", "feedback-log", "worktrees")

Record = dict[str, Any]
ABSENT: Any = object()


class Unreadable(GraftError):
    """A file that is left as it is, because it could not be read."""


class Finding(NamedTuple):
    event: str
    subject: str
    detail: str
    mendable: bool = True

    def view(self) -> Record:
        return {"event": self.event, "subject": self.subject, "detail": self.detail}


def records(value: object) -> list[Record]:
    return [each for each in value if isinstance(each, dict)] if isinstance(value, list) else []


def listed(value: object) -> list[Any]:
    """What people write where a list belongs: a list, one item, or nothing."""
    return value if isinstance(value, list) else [] if value in (None, "") else [value]


def strings(value: object) -> list[str]:
    return [each if type(each) is str else jsonio.dumps(each).decode() for each in listed(value)]


@contextlib.contextmanager
def transaction(place: Place, *, create: bool = True, dry: bool = False) -> Iterator[Store]:
    """Writes what changed if the block succeeds. Without `create`, a missing directory stays so."""
    exists = os.path.isdir(place.directory)
    store = Store(place, dry or not (create or exists))
    with contextlib.ExitStack() as stack:
        if not store.dry:
            _twice(place.directory, store.make_directory)
        if exists or not store.dry:
            stack.enter_context(files.directory_lock(place.directory))
        try:
            yield store
        except GraftError:
            store.write_log()
            raise
        with shielded():
            store.commit()


class Store:
    def __init__(self, place: Place, dry: bool) -> None:
        self.place, self.dry = place, dry
        self.findings: list[Finding] = []
        self.lost: set[str] = set()  # the paths that were corrupt
        self._logged = 0
        self._open: dict[str, tuple[Record, bytes]] = {}  # path -> the record, and how it was
        self._foreign: set[str] = set()

    def path(self, name: str) -> str:
        return os.path.join(self.place.directory, name)

    def make_directory(self) -> None:
        os.makedirs(os.path.dirname(self.place.directory), exist_ok=True)
        files.make_private(self.place.directory)
        if not os.path.lexists(ignore := self.path(".gitignore")):
            with files.replacing(ignore) as file:
                file.write(b"*\n")

    def find(self, event: str, subject: str, detail: str, mendable: bool = True) -> None:
        """What can be mended is mended and logged; the rest is only reported."""
        if (finding := Finding(event, subject, detail, mendable)) not in self.findings[-200:]:
            self.findings.append(finding)

    def read(self, name: str) -> Any:
        """The file's JSON, or ABSENT. A corrupt file is set aside, and so is absent."""
        path = self.path(name)
        try:
            return jsonio.loads_to_rewrite(jsonio.to_utf8(files.read(path, LIMIT)))
        except (FileNotFoundError, NotADirectoryError):
            return ABSENT
        except OSError as error:
            remedy = "Shorten it or move it away." if error.errno == errno.EFBIG else ""
            raise Unreadable(f"cannot read {path}: {error.strerror}", remedy) from None
        except ValueError as error:
            if checkouts.has_conflict(path):
                raise Unreadable(f"{path} has a merge conflict; keep either side") from None
            why = (
                f"not {error.encoding.upper()}" if isinstance(error, UnicodeDecodeError) else error
            )
            kept = "" if self.dry else f"; kept as {self.keep(path, 'corrupt', move=True)}"
            self.find("corrupt", self.shown(path), f"not valid JSON ({why}){kept}")
            self.lost.add(path)
            return ABSENT

    def open(self, name: str, empty: Record) -> Record:
        """A record to change in place. The lists and first two keys of `empty` mark its shape."""
        path = self.path(name)
        if path not in self._open:
            found = self.read(name)
            if found is not ABSENT and not _has_shape(found, empty):
                detail = "valid JSON of another shape; a copy is kept before anything replaces it"
                self.find("foreign", self.shown(path), detail, mendable=False)
                self._foreign.add(path)
                found = ABSENT
            record = {} if found is ABSENT else found
            for key, value in empty.items():
                if record.get(key) is None:
                    record[key] = copy.deepcopy(value)
            self._open[path] = record, b"" if path in self.lost else jsonio.dumps(record)
        return self._open[path][0]

    def inspect(self, name: str, empty: Record) -> None:
        """Report a file that is corrupt or of another shape, and put nothing in its place."""
        if self.read(name) is not ABSENT:
            self.open(name, empty)

    def ensure(self, name: str, empty: Record) -> None:
        """Have the file written even if nothing changes."""
        record, path = self.open(name, empty), self.path(name)
        if os.path.isfile(folder := os.path.dirname(path)):
            raise Unreadable(f"cannot create {path}: {folder} is not a directory")
        if not os.path.lexists(path) and path not in self.lost:
            self._open[path] = record, b""

    def forget_below(self, directory: str) -> None:
        """Write nothing into a directory that has been removed."""
        self._open = {
            path: v for path, v in self._open.items() if not path.startswith(f"{directory}/")
        }

    def commit(self) -> None:
        for path, (record, before) in self._open.items():
            if (now := jsonio.dumps(record)) != before:
                self._open[path] = record, now
                if path in self._foreign and not self.dry:
                    self._foreign.remove(path)
                    kept = self.keep(path, "kept")
                    self.find("replaced", self.shown(path), f"its content is kept as {kept}")
                self.write(path, record)
        self.write_log()

    def write(self, name: str, value: object) -> None:
        self.write_bytes(name, jsonio.dumps(value, pretty=True) + b"\n")

    def write_bytes(self, name: str, content: bytes) -> None:
        path = self.path(name)
        if len(content) > LIMIT:
            raise GraftError(
                f"{path} would pass the limit of {LIMIT >> 20} MiB; nothing is changed"
            )

        def attempt() -> None:
            with files.replacing(os.path.realpath(path), durable=True) as file:
                file.write(content)

        if not self.dry:
            _twice(path, attempt)

    def remove(self, name: str, to: str | None = None) -> None:
        """Delete a file, or move it."""
        path = self.path(name)
        if self.dry:
            return
        if to is None:
            _twice(path, lambda: os.unlink(path))
        else:
            files.make_private(os.path.dirname(target := self.path(to)))
            _twice(target, lambda: os.rename(path, target))

    def keep(self, path: str, suffix: str, move: bool = False) -> str:
        """Keep a file's content in the state directory, under a name that was free."""
        inside = path.startswith(f"{self.place.directory}/")
        base = f"{path if inside else self.path(os.path.basename(path))}.{suffix}"
        names = itertools.chain([base], (f"{base}.{number}" for number in itertools.count(1)))
        kept = next(name for name in names if not os.path.lexists(name))
        self.write_bytes(kept, files.read(path, LIMIT))
        if move:
            self.remove(path)
        return self.shown(kept)

    def shown(self, path: str) -> str:
        return path.removeprefix(f"{self.place.directory}/")

    def write_log(self) -> None:
        new = [each for each in self.findings[self._logged :] if each.mendable]
        self._logged = len(self.findings)
        if not new or self.dry:
            return
        lines = b"".join(
            jsonio.dumps({"timestamp": times.stamp(), **each.view()}) + b"\n" for each in new
        )
        with contextlib.suppress(Unreadable):  # the log must never block work
            old = b"".join(line + b"\n" for line in self.log_lines())
            self.write_bytes(LOG, _last_lines(old + lines, LIMIT // 2))

    def log_lines(self) -> list[bytes]:
        try:
            return files.read(self.path(LOG), LIMIT).splitlines()
        except FileNotFoundError:
            return []
        except OSError as error:
            raise Unreadable(f"cannot read {self.path(LOG)}: {error.strerror}") from None


def _last_lines(content: bytes, size: int) -> bytes:
    return content if len(content) <= size else content[-size:].partition(b"\n")[2]


def _has_shape(found: object, empty: Record) -> bool:
    marks = [*list(empty)[:2], *(key for key, value in empty.items() if isinstance(value, list))]
    if not isinstance(found, dict) or (found and found.keys().isdisjoint(marks)):
        return False
    containers = ((found.get(key), value) for key, value in empty.items())
    return all(
        held is None or type(held) is type(wanted)
        for held, wanted in containers
        if isinstance(wanted, dict | list)
    )


def _twice(path: str, attempt: Callable[[], None]) -> None:
    try:
        attempt()
    except OSError:
        time.sleep(0.05)
        try:
            attempt()
        except OSError as error:
            raise GraftError(f"cannot write {path}: {error.strerror}") from None
