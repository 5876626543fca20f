"""The user's own linked worktrees."""

import contextlib
import os
import re
from typing import NamedTuple

import pygit2

from graft import files
from graft.errors import GraftError, RepositoryError
from graft.git import branches
from graft.git.repository import Repository
from graft.signals import shielded

TEMPORARY = "graft-tmp"


class Linked(NamedTuple):
    name: str
    path: str
    commit: str | None
    branch: str | None
    present: bool
    locked: bool


def every(repository: Repository) -> list[Linked]:
    """Entry by entry, as libgit2's own list ends at a broken one and garbles odd paths."""
    found = []
    for name in files.names_in(f"{repository.common_dir}/worktrees"):
        admin = f"{repository.common_dir}/worktrees/{name}"
        if name.startswith(f"{TEMPORARY}-"):
            continue
        with contextlib.suppress(OSError, RepositoryError):
            pointer = os.fsdecode(files.read(f"{admin}/gitdir", 1 << 20)).rstrip("\r\n")
            path = os.path.realpath(os.path.dirname(os.path.join(admin, pointer)))
            commit, branch = branches.head(Repository(admin))
            present, locked = os.path.isfile(f"{path}/.git"), os.path.exists(f"{admin}/locked")
            found.append(Linked(name, path, commit, branch, present, locked))
    return found


def add(repository: Repository, path: str, branch: str, start: str) -> dict[str, str]:
    """Check out the branch, made at `start` if it is new. Returns the checkout's gaps."""
    from graft.git.checkout import Checkout

    raw, ref = repository.raw, f"refs/heads/{branch}"
    if (
        not pygit2.reference_is_valid_name(ref)
        or branch.startswith(("-", TEMPORARY))
        or branch == "HEAD"
    ):
        raise GraftError(f"'{branch}' cannot name a branch")
    taken = set(files.names_in(f"{repository.common_dir}/worktrees"))
    name = re.sub(r"[^\w.-]", "-", os.path.basename(path), flags=re.ASCII).lstrip(".") or "worktree"
    while name in taken:
        name += "1"
    with shielded(), files.directory_lock(repository.common_dir), repository.reading(f"add {path}"):
        is_new = ref not in raw.references
        if is_new:
            raw.references.create(ref, start)
        try:
            os.makedirs(os.path.dirname(path), exist_ok=True)
            raw.add_worktree(name, path, raw.references[ref])
        except BaseException:
            files.remove(f"{repository.common_dir}/worktrees/{name}")
            if is_new:
                raw.references.delete(ref)
            raise
        return Checkout(path, repository.resolve(ref), repository, None, ()).gaps


def remove(repository: Repository, worktree: Linked) -> None:
    """Its files and git's entry. The branch stays."""
    with shielded(), files.directory_lock(repository.common_dir):
        if worktree.present:
            files.remove(worktree.path)
        with repository.reading(f"prune the worktree {worktree.name}"):
            repository.raw.lookup_worktree(worktree.name).prune(3)  # 3: although valid or locked
        files.remove_if_empty(f"{repository.common_dir}/worktrees")
