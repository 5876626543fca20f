"""Keep the versions of a file apart for caches that trust size and time in whole seconds.

A sweep may rewrite a file many times a second, and Python would go on using the first version's
bytecode. Waiting would slow the sweep, and an earlier time would fool make. So a version that has
the size of another in the same second is dated in the next second, even if that is still to come.
"""

import contextlib
import os

_SECOND = 1_000_000_000
_STEP = 1_000  # nanoseconds that every common file system can tell apart


class Mtimes:
    """The latest time of each path in a worktree, and the sizes that it has had in that second."""

    def __init__(self) -> None:
        self._latest: dict[str, tuple[int, tuple[int, ...]]] = {}

    def note(self, path: str) -> None:
        """Remember a file that is about to be replaced, as a command may have edited it."""
        with contextlib.suppress(OSError):
            status = os.stat(path)
            if status.st_mtime_ns <= status.st_ctime_ns:  # else it was dated ahead
                self._add(path, status.st_mtime_ns, status.st_size)

    def advance(self, path: str, seen_as: str | None = None) -> bool:
        """Date a new file after its earlier versions. Returns whether that changed its time.

        `seen_as` is a link to the file, whose earlier versions count instead.
        """
        status, name = os.lstat(path), seen_as or path
        mtime, size = status.st_mtime_ns, status.st_size
        if name in self._latest:
            latest, sizes = self._latest[name]
            mtime = max(mtime, latest + _STEP)
            if size in sizes:
                mtime = max(mtime, (latest // _SECOND + 1) * _SECOND)
        self._add(name, mtime, size)
        if mtime == status.st_mtime_ns:
            return False
        os.utime(path, ns=(status.st_atime_ns, mtime), follow_symlinks=False)
        self._add(path, mtime, size)
        return True

    def _add(self, path: str, mtime: int, size: int) -> None:
        latest, sizes = self._latest.get(path, (0, ()))
        if mtime // _SECOND > latest // _SECOND:
            self._latest[path] = mtime, (size,)
        elif mtime // _SECOND == latest // _SECOND:
            self._latest[path] = max(mtime, latest), tuple({*sizes, size})
