"""A directory that holds exactly one commit's files, whatever was done to it before.

libgit2's forced checkout overlooks much tampering and writes through links. So a manifest of
`lstat` signatures finds what was touched, that is deleted, and libgit2 only fills in the blanks.
"""

from __future__ import annotations

import os
import stat
import time
from collections.abc import Collection, Iterable
from functools import partial
from itertools import compress
from operator import attrgetter, ne

import pygit2
from pygit2.enums import CheckoutStrategy, FileMode

from graft import files
from graft.errors import RepositoryError
from graft.git import filters, submodules
from graft.git.repository import Repository

_signature = attrgetter("st_mode", "st_ctime_ns", "st_mtime_ns", "st_size", "st_ino")
_FILL = (
    CheckoutStrategy.FORCE
    | CheckoutStrategy.DISABLE_PATHSPEC_MATCH
    | CheckoutStrategy.NO_REFRESH
    | CheckoutStrategy.DONT_WRITE_INDEX
)
_RULES = (".gitattributes", ".gitmodules")

Manifest = dict[str, tuple[int, ...]]


class Spoiled(Exception):
    """This checkout cannot be brought to the commit; a new one can."""


class _Bytes(os.PathLike[bytes]):
    """pygit2 takes a path that is not UTF-8 only in this form."""

    def __init__(self, path: str) -> None:
        self._path = os.fsencode(path)

    def __fspath__(self) -> bytes:
        return self._path


class Checkout:
    def __init__(
        self, root: str, commit: str, source: Repository, scratch: str | None, keep: Collection[str]
    ) -> None:
        """Take over `root`, where libgit2 has just checked out `commit`, or not yet anything.

        `source` has the LFS objects and submodules; `keep` are untracked paths that may stay.
        Without a `scratch` directory it is the user's: for one commit, and with empty submodules.
        """
        self.root, self.commit = root, commit
        self._source, self._scratch, self._keep = source, scratch, frozenset(keep)
        self._above_keep = {parent for path in keep for parent in _parents(path)} - {""}
        self.repository = Repository(f"{root}/.git")
        if self.repository.root != root:
            raise RepositoryError(f"the temporary worktree points to {self.repository.root}")
        self._index = self.repository.raw.index
        self._tree = self.repository.commit(commit).tree
        self._files: Manifest = {}
        self._directories: Manifest = {}
        self._admin: Manifest = {}
        self._gaps: dict[str, str] = {}
        self.modules: dict[str, Checkout] = {}

        entries = _differences(self._tree.diff_to_tree(swap=True))
        attributes = [path for path in entries if path.endswith(".gitattributes")]
        present = bool(len(self._index))
        if not present:
            self._index.read_tree(self._tree)
        # libgit2 converts nothing until it has written the .gitattributes in charge.
        early = tuple((path.removesuffix(".gitattributes"), path) for path in attributes)
        redo = {path for path in entries if any(low <= path <= high for low, high in early)}
        for path in redo:
            files.remove(f"{root}/{path}")
        self._write(redo if present else entries, entries)
        self._filters = filters.Filters(self.repository, attributes)
        self._complete(entries)
        self._record(entries, {""})

    @property
    def gaps(self) -> dict[str, str]:
        """Path -> why it is not what git would have written."""
        inner = {
            f"{place}/{path}": why
            for place, module in self.modules.items()
            for path, why in module.gaps.items()
        }
        return self._gaps | inner

    def switch(self, commit: str) -> None:
        damaged, listed = self._scrub()
        tree = self.repository.commit(commit).tree
        wanted = _differences(self._tree.diff_to_tree(tree))
        for path in damaged - wanted.keys():
            wanted[path] = self._tree[path].filemode
        if any(path.endswith(_RULES) for path in wanted):
            raise Spoiled
        for path, module in list(self.modules.items()):
            if path not in wanted:
                module.switch(str(tree[path].id))
            elif wanted[path] == FileMode.COMMIT and str(tree[path].id) in module.repository.raw:
                module.switch(str(tree[path].id))
                self._index.add(pygit2.IndexEntry(path, tree[path].id, FileMode.COMMIT))
                del wanted[path]
            else:
                del self.modules[path]
        for path, mode in wanted.items():
            listed.update(self._vacate(path, tree))
            if not mode:
                self._index.remove(path)
        if commit != self.commit:
            self.repository.raw.set_head(pygit2.Oid(hex=commit))
        self.commit, self._tree = commit, tree
        written = {path: mode for path, mode in wanted.items() if mode}
        self._write(written, written)
        self._complete(written)
        self._record(written, listed)

    def _scrub(self) -> tuple[set[str], set[str]]:
        """Delete all that was added or touched. Returns the lost files and the changed folders."""
        if self._look_at_admin() != self._admin:
            raise Spoiled
        listed = set()
        for directory in sorted(self._changed(self._directories) | self._above_keep):
            status = self._look(directory)
            known = self._directories.get(directory)
            if status and stat.S_ISDIR(status[0]) and (not known or status[0] == known[0]):
                self._remove_strays(directory)
            elif directory:
                files.remove(f"{self.root}/{directory}")
                self._forget_below(directory)
            else:
                raise Spoiled
            listed.add(directory)
        damaged = self._changed(self._files)
        for path, module in list(self.modules.items()):
            if module._look_at_admin() != module._admin or os.path.islink(module.root):
                del self.modules[path]
                damaged.add(path)
        return damaged, listed

    def _forget_below(self, directory: str) -> None:
        below = directory + "/"
        for path in [each for each in self._directories if f"{each}/".startswith(below)]:
            del self._directories[path]

    def _changed(self, manifest: Manifest) -> set[str]:
        base = os.open(self.root, os.O_RDONLY)
        paths = [path or "." for path in manifest] if "" in manifest else manifest
        try:  # the sweep's innermost loop, so it is left to `map`
            found: list[tuple[int, ...] | None] = list(
                map(_signature, map(partial(os.lstat, dir_fd=base), paths))
            )
        except OSError:
            found = list(map(self._look, manifest))
        finally:
            os.close(base)
        return set(compress(manifest, map(ne, found, manifest.values())))

    def _look(self, path: str) -> tuple[int, ...] | None:
        try:
            found: tuple[int, ...] = _signature(os.lstat(os.path.join(self.root, path).rstrip("/")))
        except OSError:
            return None
        return found

    def _remove_strays(self, directory: str) -> None:
        for name in os.listdir(f"{self.root}/{directory}"):
            path = f"{directory}/{name}" if directory else name
            tracked = path in self._files or path in self._directories or path in self.modules
            if not (tracked or path == ".git" or path in self._keep or path in self._above_keep):
                files.remove(f"{self.root}/{path}")

    def _vacate(self, path: str, tree: pygit2.Tree) -> list[str]:
        """Clear the way for `path`, or the folders that only it needed. Returns its parents."""
        parents = _parents(path)
        for parent in parents[1:]:
            status = None if parent in self._directories else self._look(parent)
            if status and not stat.S_ISDIR(status[0]):
                files.remove(f"{self.root}/{parent}")
        files.remove(f"{self.root}/{path}")
        if path in self._directories:
            self._forget_below(path)
        self._files.pop(path, None)
        self._gaps.pop(path, None)
        if path not in tree:
            for parent in reversed(parents[1:]):
                if parent not in tree:
                    self._directories.pop(parent, None)
                    files.remove_if_empty(f"{self.root}/{parent}")
        return parents

    def _write(self, paths: Iterable[str], modes: dict[str, int]) -> None:
        blobs = [path for path in paths if modes[path] != FileMode.COMMIT]
        if not blobs:
            return
        if "\\" in blobs[0]:
            # libgit2 looks only under the paths' common prefix, and reads escapes in that.
            blobs.append(".git")
        self.repository.raw.checkout_tree(
            self._tree, paths=list(map(_Bytes, blobs)), strategy=_FILL
        )

    def _complete(self, written: dict[str, int]) -> None:
        """Add what libgit2 leaves out: submodules and LFS content."""
        for path, mode in written.items():
            full = f"{self.root}/{path}"
            if mode == FileMode.COMMIT:
                self._add_module(path)
            elif mode == FileMode.LINK or not (conversion := self._filters.of(path)):
                continue
            elif gap := self._convert(full, conversion):
                self._gaps[path] = gap
            else:  # an entry without a recorded size makes git compare the content
                self._index.add(pygit2.IndexEntry(path, self._tree[path].id, FileMode(mode)))

    def _convert(self, full: str, conversion: str) -> str | None:
        """Returns why it cannot."""
        if conversion == filters.LFS:
            wanted = filters.pointer_in(full)
            if wanted and not filters.fill_from_lfs(self._source, wanted, full):
                return "its LFS object is missing; run `git lfs fetch --all`"
            return None
        with open(full, "rb+") as file:
            if (content := filters.in_code_page(file.read(), conversion)) is None:
                return f"graft cannot apply {conversion}"
            file.seek(0)
            file.truncate(file.write(content))
        return None

    def _add_module(self, path: str) -> None:
        full, link = f"{self.root}/{path}", self._tree[path].id
        os.makedirs(full, exist_ok=True)
        self._index.add(pygit2.IndexEntry(path, link, FileMode.COMMIT))
        if self._scratch is None:
            return
        store = submodules.store_with(self._source, self.root, path, str(link))
        if store is None:
            self._gaps[path] = (
                f"commit {str(link)[:7]} of this submodule is missing; "
                "run `git submodule update --init --recursive` once at a commit that has it"
            )
            return
        submodules.borrow(store, str(link), full, self._scratch)
        keep = [each.removeprefix(f"{path}/") for each in self._keep if each.startswith(f"{path}/")]
        self.modules[path] = Checkout(full, str(link), store, self._scratch, keep)

    def _record(self, written: Iterable[str], directories: set[str]) -> None:
        for path in written:
            directories.update(_parents(path))
            if path not in self.modules:
                # Raises if the file was not written, so that no command sees such a tree.
                self._files[path] = _signature(os.lstat(f"{self.root}/{path}"))
        for directory in directories:
            status = self._look(directory)
            if status and stat.S_ISDIR(status[0]) and (not directory or directory in self._tree):
                self._directories[directory] = status
        # From memory, so whatever a command did to the file is gone. Renaming onto an existing
        # file would make ext4 flush it.
        files.remove(f"{self.repository.git_dir}/index")
        self._index.write()
        self._admin = self._look_at_admin()
        self._let_the_clock_tick()

    def _look_at_admin(self) -> Manifest:
        git_dir = self.repository.git_dir
        try:
            names = set(os.listdir(git_dir)) - {"index", "logs", "objects"}
        except OSError:
            return {}
        paths = [f"{git_dir}/{name}" for name in names]
        return {path: self._look(path) or () for path in [".git", *paths]}

    def _let_the_clock_tick(self) -> None:
        """Return once any further write is sure to get a later time than the recorded ones."""
        if self._scratch is None:
            return
        os.utime(self._scratch)
        newest = now = os.stat(self._scratch).st_ctime_ns
        deadline = time.monotonic() + 3  # in case the clock is set back
        while now <= newest and time.monotonic() < deadline:
            os.utime(self._scratch)
            if (now := os.stat(self._scratch).st_ctime_ns) <= newest:
                time.sleep(0.0005)


def _differences(diff: pygit2.Diff) -> dict[str, int]:
    """Path -> its new mode, or 0 if it is gone."""
    found: dict[str, int] = {}
    for delta in diff.deltas:
        new = delta.new_file
        path = os.fsdecode(new.raw_path)
        if {"..", ".", "", ".git"} & set(path.lower().split("/")):
            raise RepositoryError(f"the commit holds the unsafe path '{path}'")
        found[path] = found.get(path) or new.mode
    return found


def _parents(path: str) -> list[str]:
    """From the root ("") down."""
    parts = path.split("/")
    return ["/".join(parts[:depth]) for depth in range(len(parts))]
