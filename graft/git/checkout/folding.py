"""Find the paths that a disk takes for one, as that of macOS does with `README` and `readme`."""

import os
import tempfile
import unicodedata
from collections.abc import Iterable

from graft.system import files


class Spellings:
    """The paths and directories of a worktree. The disk is asked only about look-alikes."""

    def __init__(self, scratch: str) -> None:
        self._scratch = scratch
        self._alike: dict[str, tuple[str, ...]] = {}
        self._known: set[str] = set()
        self.twins: dict[str, str] = {}  # a path -> another that is the same file on this disk

    def add(self, paths: Iterable[str]) -> None:
        for path in paths:
            while path and path not in self._known:
                self._known.add(path)
                alike = self._alike.get(key := folded(path), ())
                self._alike[key] = (*alike, path)
                for other in alike:
                    if self._are_one(path, other):
                        self.twins[path] = other
                        self.twins.setdefault(other, path)
                        break
                path = path.rpartition("/")[0]

    def folded_part(self, path: str) -> str | None:
        """Return the path, or the nearest of its directories, that has a twin."""
        return next(filter(self.twins.__contains__, files.upwards(path)), None)

    def reason(self, path: str) -> str | None:
        """Return why a path is not on the disk as the commit has it, if it is not."""
        if not self.twins or (part := self.folded_part(path)) is None:
            return None
        return (
            f"this disk takes '{part}' and '{self.twins[part]}' for one name; "
            "set TMPDIR to a directory on a disk that tells them apart"
        )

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
