"""Look at the files that tell which tools a project uses. One that is broken tells nothing."""

import contextlib
import fnmatch
import os
import re
from typing import NamedTuple

from graft.errors import GraftError
from graft.system import files

_MAX_BYTES = 16 << 20


class Survey(NamedTuple):
    root: str  # of the repository
    prefix: str  # the directory where the queries will run: empty, or ending in a slash
    paths: list[str]  # the tracked files, from that directory

    def has(self, *patterns: str) -> bool:
        """Return whether a tracked file fits one of the patterns, in which `*` crosses slashes."""
        return any(fnmatch.filter(self.paths, pattern) for pattern in patterns)

    def text(self, *patterns: str) -> str:
        """Return the text of all tracked files that fit the patterns."""
        paths = (path for pattern in patterns for path in fnmatch.filter(self.paths, pattern))
        return "\n".join(map(self.read, paths))

    def says(self, expression: str, *patterns: str) -> bool:
        return re.search(expression, self.text(*patterns), re.MULTILINE) is not None

    def read(self, path: str) -> str:
        with contextlib.suppress(GraftError):
            return files.read_text(os.path.join(self.root, self.prefix, path), _MAX_BYTES)
        return ""

    def nearest(self, name: str) -> str | None:
        """Return the relative path of a file here or further up, as a workspace's lock file is."""
        paths = ("../" * steps + name for steps in range(self.prefix.count("/") + 1))
        here = os.path.join(self.root, self.prefix)
        return next((path for path in paths if os.path.isfile(here + path)), None)
