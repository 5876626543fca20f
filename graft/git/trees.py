"""List the paths that a commit has or changes."""

import contextlib
import os

from graft.git.repository import Repository
from graft.git.workarounds import FAILURES


def changed_paths(repository: Repository, old: str | None, new: str) -> list[str]:
    """Return the paths that differ between two commits; with no old one, all paths of the new."""
    with repository.attempting(f"compare the files of {new[:7]}"):
        tree = repository.commit(new).tree
        diff = tree.diff_to_tree(repository.commit(old).tree) if old else tree.diff_to_tree()
        return [os.fsdecode(delta.new_file.raw_path) for delta in diff.deltas]


def tracked_paths(repository: Repository) -> list[str]:
    """Return the paths in the index or, if that is unreadable or empty, in HEAD."""
    with contextlib.suppress(*FAILURES):
        if paths := [entry.path for entry in repository.raw.index]:
            return paths
    if repository.raw.head_is_unborn:
        return []
    return changed_paths(repository, None, repository.resolve("HEAD"))
