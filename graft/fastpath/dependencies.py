"""Record the files, variables and times that an answer depends on.

Code that runs during a cache hit reads through the functions here, which record what they read
into the enclosing `recording()` block. Outside such a block they only read.
"""

import contextlib
import math
import os
import time
from collections.abc import Callable, Iterator
from contextvars import ContextVar

from graft import fastpath
from graft.fastpath import Signature
from graft.system import files

_SECOND = 1_000_000_000
_TICK = _SECOND // 50  # twice the slowest kernel clock
SETTLED_AFTER = 2 * _SECOND + _TICK  # nanoseconds; some file systems count time in steps of 2 s


class Dependencies:
    """Everything that must stay the same for an answer to stay right."""

    def __init__(self) -> None:
        self.cacheable = True
        self.files: dict[str, Signature | None] = {}  # None if the file is absent
        self.trees: list[tuple[str, dict[str, Signature]]] = []  # a root, and paths below it
        self.variables: dict[str, bytes | None] = {}
        self.processes: list[int] = []
        self.since, self.until = time.time(), math.inf
        self.topics: set[object] = set()  # see `first_time`

    def unchanged(self) -> bool:
        """Return whether the files and variables are as recorded. Trees are not checked."""
        same = (fastpath.variable(name) == value for name, value in self.variables.items())
        return all(same) and self.files_unchanged()

    def files_unchanged(self) -> bool:
        try:
            for path, known in self.files.items():
                if known is None:
                    if os.access(path, os.F_OK):
                        return False
                elif fastpath.signature(os.stat(path)) != known:
                    return False
        except OSError:
            return False
        return self.cacheable


_current: ContextVar[Dependencies | None] = ContextVar("dependencies", default=None)


def _active() -> Dependencies | None:
    current = _current.get()
    return current if current and current.cacheable else None


@contextlib.contextmanager
def recording() -> Iterator[Dependencies]:
    """Collect the dependencies of a block. They count for an enclosing block too."""
    token = _current.set(recorded := Dependencies())
    try:
        yield recorded
    finally:
        _current.reset(token)
        include(recorded)


def include(recorded: Dependencies) -> None:
    """Depend on everything that a value from an earlier `recording()` block depends on."""
    if not recorded.cacheable:
        mark_uncacheable()
    elif current := _active():
        for path, known in recorded.files.items():
            current.files.setdefault(path, known)
        current.trees += recorded.trees
        current.variables.update(recorded.variables)
        current.processes += recorded.processes
        current.until = min(current.until, recorded.until)


def first_time(topic: object) -> bool:
    """Return True once for each topic while recording, so that costly tracking is done once."""
    if (current := _active()) is None or topic in current.topics:
        return False
    current.topics.add(topic)
    return True


def read(path: str, limit: int) -> bytes:
    track(path)
    return files.read(path, limit)


def exists(path: str) -> bool:
    track(path)
    return os.path.lexists(path)


def stat(path: str) -> os.stat_result | None:
    track(path)
    return settled_stat(os.stat, path)


def names_in(directory: str) -> list[str]:
    track(directory)
    return files.names_in(directory)


def getenv(name: str) -> str | None:
    if current := _active():
        current.variables[name] = fastpath.variable(name)
    return os.environ.get(name)


def expanduser(path: str) -> str:
    getenv("HOME")
    return os.path.expanduser(path)


def track(*paths: str) -> None:
    """Depend on files that a library is about to read, or on their absence. Links are followed.

    Call this before the read, so that an edit in between makes the receipt invalid.
    """
    for path in paths:
        if (current := _active()) and path not in current.files:
            try:
                found = settled_stat(os.stat, path)
            except OSError:
                found = None  # unreachable counts as absent; a receipt notices when that ends
            current.files[path] = found and fastpath.signature(found)


def track_tree(root: str, signatures: dict[str, Signature]) -> None:
    """Depend on the `lstat` signatures of paths below `root`."""
    if current := _active():
        current.trees.append((root, signatures))


def track_process(pid: int) -> None:
    """Depend on a process being alive."""
    if current := _active():
        current.processes.append(pid)


def expire_at(moment: float) -> None:
    if current := _active():
        current.until = min(current.until, moment)


def mark_uncacheable() -> None:
    """Leave no receipt, because the answer depends on something that cannot be recorded."""
    if current := _active():
        current.cacheable = False


def signature_of(
    path: str, fields: Callable[[os.stat_result], tuple[int, ...]] = fastpath.signature
) -> tuple[int, ...] | None:
    """Return what any change to a file or link alters, or None if nothing is there."""
    try:
        return fields(os.lstat(path))
    except OSError:
        return None


def settled_stat(call: Callable[[str], os.stat_result], path: str) -> os.stat_result | None:
    """Return a `stat` that any later change to the file will alter, or None if it is absent.

    A second change within one clock tick may leave the same times, so this waits for the tick to
    pass. Where times are whole seconds that would take too long, and no receipt is left instead.
    """
    for may_wait in (True, False):
        now = time.time_ns()
        try:
            found = call(path)
        except (FileNotFoundError, NotADirectoryError):
            return None
        changed = found.st_ctime_ns
        wait = changed + (_TICK if changed % _SECOND else SETTLED_AFTER) - now
        if wait <= 0 or wait > 2 * _TICK or not may_wait:
            break
        time.sleep(wait / _SECOND)
    if wait > 0:
        mark_uncacheable()
    return found
