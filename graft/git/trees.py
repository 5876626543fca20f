"""The paths of commits."""

import contextlib
import os

from graft.git.repository import FAILURES, Repository


def changed_paths(repository: Repository, old: str | None, new: str) -> list[str]:
    """With no old commit, all of the new one's."""
    with repository.reading(f"compare the files of {new[:7]}"):
        tree = repository.commit(new).tree
        diff = tree.diff_to_tree(repository.commit(old).tree) if old else tree.diff_to_tree()
        return [os.fsdecode(delta.new_file.raw_path) for delta in diff.deltas]


def tracked_paths(repository: Repository) -> list[str]:
    """Those in the index or, if that is unreadable or empty, in HEAD."""
    with contextlib.suppress(*FAILURES):
        if paths := [entry.path for entry in repository.raw.index]:
            return paths
    if repository.raw.head_is_unborn:
        return []
    return changed_paths(repository, None, repository.resolve("HEAD"))
