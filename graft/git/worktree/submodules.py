"""Check out submodules at old commits, from the objects that the user's clone already has."""

import contextlib
import os
import shutil
import tempfile
from collections.abc import Iterator

import pygit2
from pygit2.enums import RepositoryInitFlag

from graft.errors import RepositoryError
from graft.git.repository import Repository
from graft.git.workarounds import FAILURES


def find_store(source: Repository, root: str, path: str, commit: str) -> Repository | None:
    """Return a local repository that has the commit of the submodule at `path` below `root`."""
    for git_dir in _stores(source, root, path):
        for bare in (False, True):  # once removed, a submodule's store names a lost tree
            with contextlib.suppress(RepositoryError):
                if commit in (store := Repository(git_dir, bare=bare)).raw:
                    return store
    return None


def _stores(source: Repository, root: str, path: str) -> Iterator[str]:
    names = [path]
    with contextlib.suppress(*FAILURES):
        names[:0] = [
            entry.name.removeprefix("submodule.").removesuffix(".path")
            for entry in pygit2.Config(f"{root}/.gitmodules")
            if entry.name.endswith(".path") and entry.value == path
        ]
    for name in names:
        if ".." not in name.split("/"):
            yield f"{source.git_dir}/modules/{name}"
            yield f"{source.common_dir}/modules/{name}"
    if source.root:
        yield f"{source.root}/{path}/.git"
    # A submodule that has since been renamed keeps its history under the new name.
    for directory, folders, names in os.walk(f"{source.common_dir}/modules"):
        if "HEAD" in names:
            folders.clear()
            yield directory


def borrow(store: Repository, commit: str, root: str, scratch: str) -> None:
    """Make `root` an empty checkout at `commit` that reads the store's objects and tags.

    Unlike a worktree of the store, this leaves nothing in it to clean up.
    """
    git_dir = tempfile.mkdtemp(prefix="module-", dir=scratch)
    pygit2.init_repository(git_dir, flags=RepositoryInitFlag.NO_DOTGIT_DIR, workdir_path=root)
    # Through a link, as the list of alternates cannot hold a path with a newline.
    os.symlink(f"{store.common_dir}/objects", f"{git_dir}/borrowed")
    with open(f"{git_dir}/objects/info/alternates", "wb") as file:
        file.write(b"../borrowed\n")
    if store.shallow:
        shutil.copyfile(f"{store.common_dir}/shallow", f"{git_dir}/shallow")
    borrower = pygit2.Repository(git_dir)
    for name in store.raw.references:
        if name.startswith("refs/tags/"):
            borrower.references.create(name, store.raw.references[name].resolve().target)
    borrower.set_head(pygit2.Oid(hex=commit))
