"""Clean a reused worktree between commits, by undoing whatever a command did to it.

A manifest of `lstat` signatures finds what was touched. That is deleted and written afresh, so
nothing is ever written through a link that a command put in a file's place.
"""

import os
import stat
import time
from collections.abc import Collection, Container, Iterable
from operator import attrgetter

from pygit2 import Tree

from graft.fastpath import dependencies
from graft.system import files

_signature = attrgetter("st_mode", "st_ctime_ns", "st_mtime_ns", "st_size", "st_ino")

Signatures = dict[str, tuple[int, ...] | None]


class Unusable(Exception):
    """A worktree cannot be cleaned, and has to be replaced with a new one."""


class Manifest:
    """The signature of each path of a checkout as it was written. The root's path is "."."""

    def __init__(self, root: str, git_dir: str, keep: Collection[str]) -> None:
        """`keep` are untracked paths that may stay."""
        self._root, self._git_dir = root, git_dir
        self._above_keep = {parent for path in keep for parent in _parents(path)}
        self._allowed = {".git", *keep, *self._above_keep}
        self._files: Signatures = {}
        self._directories: Signatures = {}
        self._git_files: Signatures = {}
        self._stale = {"."}  # directories to look at again in `record`

    def git_dir_is_intact(self) -> bool:
        """Return whether `.git`, HEAD and the other files of the git directory are as recorded."""
        return self._git_file_signatures() == self._git_files and not os.path.islink(self._root)

    def is_intact(self, path: str) -> bool:
        """Return whether a path is a file of the checkout that nothing has touched."""
        return path in self._files and self._files[path] == self._signature_of(path)

    def clean(self, submodules: Container[str]) -> set[str]:
        """Delete everything that a command added. Returns the files that it changed or deleted."""
        if not self.git_dir_is_intact():
            raise Unusable
        for directory in sorted({*self._changed(self._directories), *self._above_keep}, key=len):
            status, known = self._signature_of(directory), self._directories.get(directory)
            if status and _is_directory(status) and (not known or status[0] == known[0]):
                self._remove_untracked(directory, submodules)
            elif directory == ".":
                raise Unusable
            else:
                files.remove(f"{self._root}/{directory}")
                self._forget_below(directory)
            self._stale.add(directory)
        return set(self._changed(self._files))

    def remove(self, path: str, tree: Tree) -> None:
        """Delete `path` and anything in its way. If `tree` lacks it, its emptied parents go too."""
        parents = _parents(path)
        self._stale.update([".", *parents])
        for parent in parents:
            if parent not in self._directories and not _is_directory(self._signature_of(parent)):
                files.remove(f"{self._root}/{parent}")
        files.remove(f"{self._root}/{path}")
        if path in self._directories:
            self._forget_below(path)
        self._files.pop(path, None)
        if path not in tree:
            for parent in reversed(parents):
                if parent not in tree:
                    self._directories.pop(parent, None)
                    files.remove_if_empty(f"{self._root}/{parent}")

    def record(self, written: Iterable[str], submodules: Container[str], tree: Tree) -> None:
        for path in written:
            self._stale.update(_parents(path))
            if path not in submodules:
                # Raises if the file was not written, so that no command sees such a tree.
                self._files[path] = _signature(os.lstat(f"{self._root}/{path}"))
        for directory in self._stale:
            status = self._signature_of(directory)
            if _is_directory(status) and (directory == "." or directory in tree):
                self._directories[directory] = status
        self._stale = set()
        self._git_files = self._git_file_signatures()

    def _changed(self, known: Signatures) -> list[str]:
        lstat, root = os.lstat, os.open(self._root, os.O_RDONLY)
        try:  # a sweep's innermost loop
            return [p for p, then in known.items() if _signature(lstat(p, dir_fd=root)) != then]
        except OSError:
            return [path for path, then in known.items() if self._signature_of(path) != then]
        finally:
            os.close(root)

    def _signature_of(self, path: str) -> tuple[int, ...] | None:
        return dependencies.signature_of(os.path.join(self._root, path), _signature)

    def _git_file_signatures(self) -> Signatures:
        try:
            names = set(os.listdir(self._git_dir)) - {"index", "logs"}
        except OSError:
            return {}
        paths = [f"{self._git_dir}/{name}" for name in names]
        return {path: self._signature_of(path) for path in [".git", *paths]}

    def _remove_untracked(self, directory: str, submodules: Container[str]) -> None:
        for name in os.listdir(f"{self._root}/{directory}"):
            path = name if directory == "." else f"{directory}/{name}"
            tracked = path in self._files or path in self._directories or path in submodules
            if not tracked and path not in self._allowed:
                files.remove(f"{self._root}/{path}")

    def _forget_below(self, directory: str) -> None:
        below = directory + "/"
        for path in [each for each in self._directories if f"{each}/".startswith(below)]:
            del self._directories[path]


def wait_for_clock_tick(directory: str) -> None:
    """Return once any further write is sure to get a later time than the recorded ones."""
    os.utime(directory)
    newest = now = os.stat(directory).st_ctime_ns
    deadline = time.monotonic() + 3  # in case the clock is set back
    while now <= newest and time.monotonic() < deadline:
        os.utime(directory)
        if (now := os.stat(directory).st_ctime_ns) <= newest:
            time.sleep(0.0005)


def _is_directory(signature: tuple[int, ...] | None) -> bool:
    return signature is not None and stat.S_ISDIR(signature[0])


def _parents(path: str) -> list[str]:
    """Return a path's parent directories from the top down, without the root."""
    parts = path.split("/")
    return ["/".join(parts[:depth]) for depth in range(1, len(parts))]
