"""The `lstat` signatures of a checkout, which tell what a command has touched."""

import contextlib
import os
import stat
import time
from collections.abc import Collection, Container, Iterable, Iterator
from operator import attrgetter

from pygit2 import Tree

from graft.system import files

_signature = attrgetter("st_mode", "st_ctime_ns", "st_mtime_ns", "st_size", "st_ino")

Signatures = dict[str, tuple[int, ...]]


class Spoiled(Exception):
    """This checkout cannot be brought to the commit; a new one can."""


class Manifest:
    """Paths are from the root, which is itself "."."""

    def __init__(self, root: str, git_dir: str, keep: Collection[str]) -> None:
        """`keep` are untracked paths that may stay."""
        self._root, self._git_dir = root, git_dir
        self._above_keep = {parent for path in keep for parent in _parents(path)}
        self._spared = {".git", *keep, *self._above_keep}
        self._files: Signatures = {}
        self._rules: Signatures = {}  # .gitattributes, .gitignore and the like, once more
        self._directories: Signatures = {}
        self._admin: Signatures = {}
        self._stale = {"."}  # directories to look at again in `record`

    def admin_is_intact(self) -> bool:
        """Whether `.git` and HEAD, and whatever else ties it to its repository, are as recorded."""
        return self._look_at_admin() == self._admin and not os.path.islink(self._root)

    def scrub(self, submodules: Container[str]) -> set[str]:
        """Delete all that was added. Returns the damaged files among those that libgit2 reads."""
        if not self.admin_is_intact():
            raise Spoiled
        for directory in sorted({*self._changed(self._directories), *self._above_keep}, key=len):
            status, known = self._look(directory), self._directories.get(directory)
            if _is_directory(status) and (not known or status[0] == known[0]):
                self._remove_strays(directory, submodules)
            elif directory == ".":
                raise Spoiled
            else:
                files.remove(f"{self._root}/{directory}")
                self._forget_below(directory)
            self._stale.add(directory)
        return set(self._changed(self._rules))

    @contextlib.contextmanager
    def inspection(self) -> Iterator[list[str]]:
        """Look at the other files beside the block. After it, the list has the damaged ones."""
        from concurrent.futures import ThreadPoolExecutor

        damaged: list[str] = []
        with ThreadPoolExecutor(1) as pool:
            looking = pool.submit(self._changed, self._files.copy())
            yield damaged
            damaged += looking.result()

    def vacate(self, path: str, tree: Tree) -> None:
        """Clear the way for `path` or, if the tree lacks it, the folders that only it needed."""
        parents = _parents(path)
        self._stale.update([".", *parents])
        for parent in parents:
            if parent not in self._directories and not _is_directory(self._look(parent)):
                files.remove(f"{self._root}/{parent}")
        files.remove(f"{self._root}/{path}")
        if path in self._directories:
            self._forget_below(path)
        self._files.pop(path, None)
        self._rules.pop(path, None)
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
                if path.rpartition("/")[2].lower().startswith(".git"):
                    self._rules[path] = self._files[path]
        for directory in self._stale:
            status = self._look(directory)
            if _is_directory(status) and (directory == "." or directory in tree):
                self._directories[directory] = status
        self._stale = set()
        self._admin = self._look_at_admin()

    def _changed(self, known: Signatures) -> list[str]:
        lstat, root = os.lstat, os.open(self._root, os.O_RDONLY)
        try:  # a sweep's innermost loop
            return [p for p, then in known.items() if _signature(lstat(p, dir_fd=root)) != then]
        except OSError:
            return [path for path, then in known.items() if self._look(path) != then]
        finally:
            os.close(root)

    def _look(self, path: str) -> tuple[int, ...]:
        """Empty if nothing is there."""
        try:
            found: tuple[int, ...] = _signature(os.lstat(os.path.join(self._root, path)))
        except OSError:
            return ()
        return found

    def _look_at_admin(self) -> Signatures:
        try:
            names = set(os.listdir(self._git_dir)) - {"index", "logs", "objects"}
        except OSError:
            return {}
        paths = [f"{self._git_dir}/{name}" for name in names]
        return {path: self._look(path) for path in [".git", *paths]}

    def _remove_strays(self, directory: str, submodules: Container[str]) -> None:
        for name in os.listdir(f"{self._root}/{directory}"):
            path = name if directory == "." else f"{directory}/{name}"
            tracked = path in self._files or path in self._directories or path in submodules
            if not tracked and path not in self._spared:
                files.remove(f"{self._root}/{path}")

    def _forget_below(self, directory: str) -> None:
        below = directory + "/"
        for path in [each for each in self._directories if f"{each}/".startswith(below)]:
            del self._directories[path]


def let_the_clock_tick(directory: str) -> None:
    """Return once any further write is sure to get a later time than the recorded ones."""
    os.utime(directory)
    newest = now = os.stat(directory).st_ctime_ns
    deadline = time.monotonic() + 3  # in case the clock is set back
    while now <= newest and time.monotonic() < deadline:
        os.utime(directory)
        if (now := os.stat(directory).st_ctime_ns) <= newest:
            time.sleep(0.0005)


def _is_directory(signature: tuple[int, ...]) -> bool:
    return bool(signature) and stat.S_ISDIR(signature[0])


def _parents(path: str) -> list[str]:
    """From the top down, without the root."""
    parts = path.split("/")
    return ["/".join(parts[:depth]) for depth in range(1, len(parts))]
