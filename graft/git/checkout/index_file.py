"""Write a worktree's index file from memory, which undoes whatever a command did to it."""

import os
from collections.abc import Iterable

import pygit2

from graft.git import workarounds
from graft.system import files


class IndexFile:
    """A copy of the index that belongs to no repository.

    Before libgit2 writes a repository's own index, it hashes each file that is newer than the last
    one. The manifest already vouches for those files.
    """

    def __init__(self, git_dir: str, tree: pygit2.Tree) -> None:
        self._path = f"{git_dir}/index"
        self._index = workarounds.Index(self._path)
        self._index.read_tree(tree)

    def remove(self, path: str) -> None:
        self._index.remove(path)

    def copy(self, source: pygit2.Index, paths: Iterable[str]) -> None:
        for path in paths:
            workarounds.copy_entry(source, self._index, path)

    def set_times(self, path: str, status: os.stat_result) -> None:
        workarounds.set_times(self._index, path, status)

    def write(self) -> None:
        files.remove(self._path)  # ext4 would flush a rename onto it
        self._index.write()
