"""Read and write worktrees.json, the registry of which worktree holds which change."""

import os

from graft.git import linked
from graft.system import times
from graft.work.records import Json, Record
from graft.work.store import StateFile, Store


class Worktree(Record):
    path: str | None = None
    branch: str | None = None
    mr: int | None = None  # the number of its pull request
    status: str | None = None
    created: str | None = None
    lastActivity: str | None = None
    lastVerified: str | None = None
    base: str | None = None  # the commit that the branch began at
    unmerged: str | None = None  # the last tip that was seen unmerged
    ended: str | None = None  # when it became merged or abandoned
    ended_at: str | None = None  # the tip that was merged
    landed_in: str | None = None  # the commit that was seen to contain that tip
    merged_mr: int | None = None  # the pull request that was seen merged


class WorktreeView(Worktree):
    change: str


class RegistryFile(Record):
    worktrees: Json
    merged: Json | None = None  # commit -> its pull request, for worktrees that were removed


FILE = StateFile("worktrees.json", RegistryFile(worktrees={}))
_MERGES_KEPT = 20


def entries(store: Store) -> dict[str, Worktree]:
    found = store.open(FILE).worktrees
    return {change: Worktree.of(each) for change, each in found.items() if isinstance(each, dict)}


def view(change: str, entry: Worktree) -> WorktreeView:
    return WorktreeView.of({"change": change, **vars(entry)})


def path_of(store: Store, entry: Worktree) -> str:
    """Return the real path. A hand-written one may start at the main checkout, or with `~`."""
    start = store.location.main or store.location.directory
    try:
        written = os.path.expanduser(str(entry.path or "/nonexistent"))
        return store.real_path(os.path.join(start, written))
    except ValueError:  # it holds a character that no path can
        return "/nonexistent"


def paths(store: Store) -> dict[str, str]:
    return {change: path_of(store, entry) for change, entry in entries(store).items()}


def present(store: Store) -> dict[str, str]:
    """Return the path of each change whose worktree exists and belongs to this repository."""
    repository = store.location.repository
    return {
        change: path
        for change, path in paths(store).items()
        if os.path.lexists(f"{path}/.git")
        and not (repository and linked.is_anothers(repository, path))
    }


def change_here(store: Store) -> str | None:
    """Return the change whose worktree the caller is in."""
    here = store.location.checkout
    return next((change for change, path in present(store).items() if path == here), None)


def merged_on_github(store: Store) -> dict[str, str]:
    """Return the commits that only GitHub has reported as merged, each with its pull request."""
    kept = store.open(FILE).merged
    found = {commit: str(name) for commit, name in kept.items()} if isinstance(kept, dict) else {}
    for entry in entries(store).values():
        commit = entry.ended_at or entry.unmerged
        if entry.merged_mr and commit and not entry.landed_in:
            found[str(commit)] = f"pull request #{entry.merged_mr}"
    return {c: name for c, name in found.items() if store.location.require_repository().has(c)}


def unregister(store: Store, change: str) -> None:
    """Delete an entry, but remember its merge, since the main checkout may still lack it."""
    if entries(store)[change].merged_mr:
        store.open(FILE).merged = dict([*merged_on_github(store).items()][-_MERGES_KEPT:])
    del store.open(FILE).worktrees[change]


def register(store: Store, change: str, path: str, branch: str | None, status: str) -> Worktree:
    entry = entries(store).get(change, Worktree())
    del entry.base, entry.unmerged, entry.ended, entry.ended_at, entry.landed_in
    entry.path, entry.branch, entry.mr, entry.status = path, branch, None, status
    entry.created = entry.lastActivity = entry.lastVerified = times.stamp()
    store.open(FILE).worktrees[change] = vars(entry)
    return entry
