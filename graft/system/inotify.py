"""List the names that were created, deleted or renamed in some directories. Linux only."""

import contextlib
import os
import struct
import sys
from collections.abc import Iterable, Iterator

_MOVED_FROM, _MOVED_TO, _CREATE, _DELETE = 0x40, 0x80, 0x100, 0x200
_OVERFLOW, _IS_DIRECTORY = 0x4000, 0x40000000
_EVENT = struct.Struct("iIII")  # the watch, what happened, the id of a rename, the name's length


class Watch:
    """Watches directories, given from `root`, until `close`. The root itself is "."."""

    def __init__(self, root: str, directories: Iterable[str]) -> None:
        self._descriptor, self._prefixes = -1, {}
        if sys.platform == "linux":
            import ctypes

            libc, mask = ctypes.CDLL(None), _MOVED_FROM | _MOVED_TO | _CREATE | _DELETE
            self._descriptor = libc.inotify_init1(os.O_NONBLOCK | os.O_CLOEXEC)
            for path in directories:
                watch = libc.inotify_add_watch(
                    self._descriptor, os.fsencode(f"{root}/{path}"), mask
                )
                self._prefixes[watch] = "" if path == "." else f"{path}/"

    def close(self) -> None:
        with contextlib.suppress(OSError):
            os.close(self._descriptor)

    def removed(self) -> set[str] | None:
        """Return the paths that were deleted or moved away, or None if that cannot be told.

        A rename within the watched directories does not count. A directory ends with a slash.
        """
        if self._descriptor < 0 or -1 in self._prefixes:  # the user's limit of watches is reached
            return None
        deleted, moved = set(), {}
        for watch, mask, rename, name in self._events():
            if mask & _OVERFLOW:
                return None
            path = self._prefixes[watch] + name + ("/" if mask & _IS_DIRECTORY else "")
            if mask & _DELETE:
                deleted.add(path)
            elif mask & _MOVED_FROM:
                moved[rename] = path
            elif mask & _MOVED_TO:
                moved.pop(rename, None)
        return deleted.union(moved.values())

    def _events(self) -> Iterator[tuple[int, int, int, str]]:
        with contextlib.suppress(BlockingIOError):
            while events := os.read(self._descriptor, 1 << 22):
                at = 0
                while at < len(events):
                    watch, mask, rename, length = _EVENT.unpack_from(events, at)
                    at += _EVENT.size + length
                    yield watch, mask, rename, os.fsdecode(events[at - length : at].rstrip(b"\0"))
