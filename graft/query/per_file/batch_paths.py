"""Spell a batch's paths as arguments, and find which of its files a tool's output names."""

import os
import posixpath
import re
from collections.abc import Collection, Iterable
from urllib.parse import unquote

from graft.parsers.paths import PathResolver
from graft.query.per_file.batching import lossy

UNKNOWN = "\0"  # before a path that names no file, so that it cannot pass for one


def as_argument(path: str, prefix: str) -> str:
    """Return a path from `prefix` that cannot pass for an option, an @file or awk's `a=b`."""
    inside = path.startswith(prefix)
    relative = path.removeprefix(prefix) if inside else posixpath.relpath(f"/{path}", f"/{prefix}")
    return relative if re.fullmatch(r"[\w.][^=]*", relative) else f"./{relative}"


class _Present:
    def __init__(self, paths: Collection[str]) -> None:
        self._paths = paths

    def has(self, path: str) -> bool:
        return path in self._paths

    def paths(self) -> Collection[str]:
        return self._paths

    def read(self, path: str) -> bytes | None:
        return None


class BatchPaths(PathResolver):
    """Resolves a path from the command's directory, or an absolute one, and never guesses.

    `present` are the files below `root`. Messages lose `root` and the user's own `checkouts`.
    """

    def __init__(
        self, present: Collection[str], root: str, prefix: str, checkouts: Iterable[str]
    ) -> None:
        super().__init__(_Present(present), prefix, [root, *checkouts])
        self.root = root
        self._by_lossy_name = {lossy(path): path for path in present if not path.isascii()}

    def resolve_all(self, written: Iterable[str]) -> dict[str, str]:
        return {name: self.resolve(name) for name in written}

    def resolve(self, written: str) -> str:
        """Return the path from the root or, if there is no such file, `written` after UNKNOWN."""
        name = written
        if url := re.match("file:(//[^/]*)?(?=/)", written):
            name = unquote(written[url.end() :], errors="surrogateescape")
        absolute = os.path.normpath(os.path.join(self.root, self.directory, name))
        if self.tree.has(path := absolute.removeprefix(f"{self.root}/")):
            return path
        return self._by_lossy_name.get(lossy(path), UNKNOWN + self.without_roots(written))
