"""Find the paths that a disk takes for one, as that of macOS does with `README` and `readme`."""

import os
import tempfile
import unicodedata
from collections.abc import Collection, Iterable

from graft.system import files


class Spellings:
    """The paths and directories of a worktree. The disk is asked only about look-alikes."""

    def __init__(self, scratch: str) -> None:
        self._scratch = scratch
        self._alike: dict[str, tuple[str, ...]] = {}
        self._known: set[str] = set()
        self._twins: dict[str, str] = {}  # a path -> another that is the same file on this disk

    def add(self, paths: Iterable[str]) -> None:
        for path in paths:
            while path and path not in self._known:
                self._known.add(path)
                alike = self._alike.get(key := folded(path), ())
                self._alike[key] = (*alike, path)
                for other in alike:
                    if self._are_one(path, other):
                        self._twins[path] = other
                        self._twins.setdefault(other, path)
                        break
                path = path.rpartition("/")[0]

    def reasons(self, paths: Iterable[str]) -> dict[str, str]:
        """Return the paths that are not on the disk as the commit has them, each with why."""
        found = {}
        for path in paths if self._twins else ():
            if part := next(filter(self._twins.__contains__, files.upwards(path)), None):
                found[path] = (
                    f"this disk takes '{part}' and '{self._twins[part]}' for one name; "
                    "set TMPDIR to a directory on a disk that tells them apart"
                )
        return found

    def colliding(self, paths: Collection[str]) -> set[str]:
        """Return the files of a tree that cannot be written, since another path takes their place.

        Directories merge. Of files that fold to one, the first is written, unless a directory does.
        """
        taken = {folded(up) for path in paths for up in files.upwards(os.path.dirname(path))}
        found = set()
        for path in filter(self._twins.__contains__, paths):
            if folded(path) in taken:
                found.add(path)
            taken.add(folded(path))
        return found

    def _are_one(self, path: str, other: str) -> bool:
        probe = tempfile.mkdtemp(dir=self._scratch)
        try:
            os.makedirs(f"{probe}/{path}")
            return os.path.lexists(f"{probe}/{other}")
        finally:
            files.remove(probe)


def folded(path: str) -> str:
    """Return a text that is equal for two paths if any disk may take them for one."""
    return unicodedata.normalize("NFD", unicodedata.normalize("NFD", path).upper().casefold())
