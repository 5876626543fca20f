"""Compare the text of two commits: which files were renamed, and which lines changed."""

import functools
import os
from typing import NamedTuple

import pygit2
from pygit2.enums import DeltaStatus, DiffFind, DiffOption

from graft.git.repository import Repository, entry_in

_AS_GIT_DIFF = DiffOption.INDENT_HEURISTIC | DiffOption.FORCE_TEXT
_RENAME_LIMIT = 5000


class Hunk(NamedTuple):
    """The lines that were removed and those that took their place. Either range may be empty."""

    old: range
    new: range


class Patch:
    """The difference between two commits. Paths are from the root, and lines count from 1."""

    def __init__(self, repository: Repository, old: str, new: str) -> None:
        self._repository = repository
        self._old, self._new = repository.commit(old).tree, repository.commit(new).tree

    @functools.cached_property
    def origins(self) -> dict[str, str | None]:
        """For each file that is added, changed or renamed, its old path, or None if it is new."""
        return {new: old for old, new in self._files if new is not None}

    @functools.cached_property
    def deleted(self) -> set[str]:
        """The files that are gone, and were not renamed."""
        return {old for old, new in self._files if old is not None and new is None}

    @functools.cached_property
    def _files(self) -> list[tuple[str | None, str | None]]:
        with self._repository.attempting("compare the two sides"):
            diff = self._old.diff_to_tree(self._new, DiffOption.INCLUDE_TYPECHANGE)
            diff.find_similar(DiffFind.FIND_RENAMES, rename_limit=_RENAME_LIMIT)
            return [
                (
                    None if each.status == DeltaStatus.ADDED else _path(each.old_file),
                    None if each.status == DeltaStatus.DELETED else _path(each.new_file),
                )
                for each in diff.deltas
            ]

    def old_text(self, path: str) -> bytes | None:
        return self._read(self._old, path)

    def new_text(self, path: str) -> bytes | None:
        return self._read(self._new, path)

    def hunks(self, path: str) -> list[Hunk]:
        """Return the changes that led to a file of the new side, as `git diff -M -U0` has them."""
        if path not in self.origins:
            return []
        origin = self.origins[path]
        old, new = (self.old_text(origin) if origin else None) or b"", self.new_text(path) or b""
        return hunks_between(old, new)

    def _read(self, tree: pygit2.Tree, path: str) -> bytes | None:
        if "\0" in path:  # libgit2 would read only up to it
            return None
        with self._repository.attempting(f"read {path}"):
            entry = entry_in(tree, path)
            return entry.data if isinstance(entry, pygit2.Blob) else None


def _path(file: pygit2.DiffFile) -> str:
    return os.fsdecode(file.raw_path)


def hunks_between(old: bytes, new: bytes) -> list[Hunk]:
    patch = pygit2.Patch.create_from(old, new, flag=_AS_GIT_DIFF, context_lines=0)
    return [
        Hunk(_lines(each.old_start, each.old_lines), _lines(each.new_start, each.new_lines))
        for each in patch.hunks
    ]


def _lines(start: int, count: int) -> range:
    # For no lines, a diff names the line before the gap.
    return range(start, start + count) if count else range(start + 1, start + 1)
