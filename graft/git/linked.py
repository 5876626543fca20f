"""The user's own linked worktrees."""

import contextlib
import os
import re
from collections.abc import Iterator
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
    from graft.git.temporary import add_detached

    raw, ref = repository.raw, f"refs/heads/{branch}"
    if (
        not pygit2.reference_is_valid_name(ref)
        or branch.startswith(("-", TEMPORARY))
        or branch == "HEAD"
    ):
        raise GraftError(f"'{branch}' cannot name a branch")
    with repository.reading(f"add {path}"), _scratch_beside(repository, path) as scratch:
        commit = branches.tip(repository, ref) or start
        root = add_detached(repository, commit, scratch)
        gaps = Checkout(root, commit, repository, None, ()).gaps
        with shielded(), files.directory_lock(repository.common_dir):
            if ref not in raw.references:
                raw.references.create(ref, commit)
            elif raw.branches.local[branch].is_checked_out():
                raise ValueError(f"the branch '{branch}' is already checked out")
            elif branches.tip(repository, ref) != commit:
                raise ValueError(f"the branch '{branch}' moved meanwhile")
            _put_in_place(repository, root, path, ref)
    return gaps


def _put_in_place(repository: Repository, root: str, path: str, ref: str) -> None:
    """Make a temporary worktree the user's. A kill leaves at most an entry with no directory."""
    entries = f"{repository.common_dir}/worktrees"
    entry = f"{entries}/{os.path.basename(os.path.dirname(root))}"
    name = re.sub(r"[^\w.-]", "-", os.path.basename(path), flags=re.ASCII).lstrip(".") or "worktree"
    while os.path.lexists(f"{entries}/{name}"):
        name += "1"
    files.remove(f"{entry}/logs")  # they name the throwaway branch
    for file, line in (
        (f"{entry}/HEAD", f"ref: {ref}"),
        (f"{entry}/gitdir", f"{os.path.realpath(path)}/.git"),
        (f"{root}/.git", f"gitdir: {entries}/{name}"),
    ):
        with files.replacing(file, mode=os.stat(file).st_mode) as new:
            new.write(os.fsencode(f"{line}\n"))
    os.rename(entry, f"{entries}/{name}")
    os.rename(root, path)


def remove(repository: Repository, worktree: Linked) -> None:
    """Its files and git's entry, each moved away whole before it is deleted. The branch stays."""
    entries = f"{repository.common_dir}/worktrees"
    beside = worktree.path if worktree.present else entries
    with shielded(), _scratch_beside(repository, beside) as scratch:
        with files.directory_lock(repository.common_dir):
            if worktree.present:
                os.rename(worktree.path, f"{scratch}/removed")
            os.rename(f"{entries}/{worktree.name}", f"{entries}/{os.path.basename(scratch)}")
        files.remove(scratch)  # here, so that a failure is told


@contextlib.contextmanager
def _scratch_beside(repository: Repository, path: str) -> Iterator[str]:
    from graft.git.temporary import Scratch

    with contextlib.closing(Scratch(repository, os.path.dirname(path))) as scratch:
        yield scratch.make()
