"""Predict whether two commits merge cleanly. libgit2's own merge would write objects."""

import os

import pygit2

from graft.git import commits
from graft.git.repository import Repository, entry_in
from graft.git.workarounds import merge_file
from graft.system import files


def is_clean(repository: Repository, one: str, other: str) -> bool:
    """Return whether the commits merge without a conflict. Renames are not followed."""
    if (base := commits.merge_base(repository, one, other)) is None:
        return False
    ours, theirs = (set(commits.changed_paths(repository, base, tip)) for tip in (one, other))
    for paths, others in ((ours - theirs, theirs - ours), (theirs - ours, ours - theirs)):
        folders = set(map(os.path.dirname, paths))
        if any(each in others for folder in folders for each in files.upwards(folder)):
            return False  # one side has a file where the other has a directory
    with repository.attempting("try a merge", one, other):
        trees = [repository.commit(commit).tree for commit in (base, one, other)]
        return all(_merges(repository, trees, path) for path in ours & theirs)


def _merges(repository: Repository, trees: list[pygit2.Tree], path: str) -> bool:
    found = [entry_in(tree, path) for tree in trees]
    ours, theirs = (None if each is None else (each.id, each.filemode) for each in found[1:])
    if ours == theirs:
        return True
    blobs = [each for each in found if isinstance(each, pygit2.Blob) and not each.is_binary]
    if len(blobs) < 3:
        return False
    sides = (pygit2.IndexEntry("file", each.id, each.filemode) for each in blobs)
    return merge_file(repository.raw, sides) is not None
