"""Find the commits of submodules among the objects that the user's clone already has."""

import contextlib
import os
from collections.abc import Iterator
from weakref import WeakKeyDictionary

import pygit2

from graft.errors import RepositoryError
from graft.fastpath import dependencies
from graft.fastpath.dependencies import Dependencies
from graft.git.repository import Repository
from graft.git.workarounds import FAILURES, config_entries

_answers: WeakKeyDictionary[Repository, dict[tuple[str, str], tuple[bool, Dependencies]]]
_answers = WeakKeyDictionary()


def is_available(source: Repository, path: str, commit: str) -> bool:
    """Return whether a checkout would now find the commit of the submodule at `path`.

    The answer is remembered for as long as the files that decide it stay the same.
    """
    answers = _answers.setdefault(source, {})
    if (known := answers.get((path, commit))) and known[1].unchanged():
        dependencies.include(known[1])
        return known[0]
    with dependencies.recording() as needs:
        found = find_store(source, path, commit) is not None
    answers[path, commit] = found, needs
    return found


def find_store(source: Repository, path: str, commit: str, name: str = "") -> Repository | None:
    """Return a local repository that has the commit of the submodule at `path` from the root.

    Any will do, since a submodule may have been renamed, but one called `name` is tried first.
    """
    stores = dict.fromkeys(_stores(source, path))
    for git_dir in sorted(stores, key=lambda each: not each.endswith(f"/modules/{name}")):
        dependencies.track(f"{git_dir}/HEAD")
        with contextlib.suppress(RepositoryError, *FAILURES):
            store = Repository(git_dir, bare=True)  # once removed, it names a lost working tree
            for objects in store.object_directories():
                dependencies.track(f"{objects}/pack", f"{objects}/{commit[:2]}")
            if commit in store.raw:
                return store
    return None


def name_of(root: str, path: str) -> str:
    """Return the name that the .gitmodules in `root` gives to a submodule, or else its path."""
    with contextlib.suppress(*FAILURES):
        for entry in config_entries(pygit2.Config(f"{root}/.gitmodules")):
            if entry.name.endswith(".path") and entry.value == path:
                return entry.name.removeprefix("submodule.").removesuffix(".path")
    return path


def _stores(source: Repository, path: str) -> Iterator[str]:
    """Yield the git directory of the submodule as it is checked out, then those of all others."""
    owners = [source.git_dir, source.owner_dir]
    while source.root and path:
        if dependencies.exists(own := f"{source.root}/{path}/.git"):
            yield own
            owners.append(own)
        path = os.path.dirname(path)
    entries = f"{source.owner_dir}/worktrees"
    owners += [f"{entries}/{name}" for name in _names_in(entries)]
    pending = [f"{owner}/modules" for owner in owners]
    for directory in pending:  # the list grows by what each holds
        if "HEAD" in (names := _names_in(directory)):
            yield directory
            names = ["modules"]
        pending += [f"{directory}/{name}" for name in names]


def _names_in(directory: str) -> list[str]:
    try:
        return dependencies.names_in(directory)
    except OSError:
        return []
