"""Match the names in a directory with those in the index, on a disk that folds names.

On macOS, `src` also answers to `Src`, and a decomposed `é` to a composed one. git's settings say
which names may be equal. The disk has the last word, since settings get copied to other disks.
"""

import contextlib
import os
import unicodedata
from collections import defaultdict
from collections.abc import Iterable

from graft.git.repository import Repository


class Folding:
    def __init__(self, repository: Repository) -> None:
        self._root = repository.root
        self._ignore_case = repository.enabled("core.ignoreCase", False)
        self._precompose = repository.enabled("core.precomposeUnicode", False)
        self.possible = self._ignore_case or self._precompose

    def fold(self, name: str) -> str:
        name = name.casefold() if self._ignore_case else name
        return unicodedata.normalize("NFC", name) if self._precompose else name

    def composed(self, path: str) -> str:
        """Return the path of an untracked file as git would add it."""
        composed = unicodedata.normalize("NFC", path) if self._precompose else path
        if composed != path:
            with contextlib.suppress(OSError):
                if os.path.samestat(*(os.lstat(f"{self._root}/{p}") for p in (path, composed))):
                    return composed
        return path

    def other_names(
        self, prefix: str, listed: set[str], tracked: Iterable[str]
    ) -> dict[str, list[str]]:
        """Return the tracked names that open a listed file of another name, by that name."""
        others: dict[str, list[str]] = {}
        if unlisted := sorted(set(tracked) - listed):
            by_folded = defaultdict(list)
            for name in listed:
                by_folded[self.fold(name)].append(name)
            for name in unlisted:
                if len(same := by_folded[self.fold(name)]) == 1 and self.exists(prefix + name):
                    others.setdefault(same[0], []).append(name)
        return others

    def exists(self, path: str) -> bool:
        return os.path.lexists(f"{self._root}/{path}")
