"""worktrees.json: which worktree holds which change."""

import os

from graft.git.worktree import linked
from graft.system import times
from graft.work.store import Record, Store

REGISTRY: tuple[str, Record] = "worktrees.json", {"worktrees": {}}


def entries(store: Store) -> dict[str, Record]:
    found = store.open(*REGISTRY)["worktrees"]
    return {change: entry for change, entry in found.items() if isinstance(entry, dict)}


def path_of(store: Store, entry: Record) -> str:
    """People write paths from the main checkout, or from their home."""
    try:
        written = os.path.expanduser(str(entry.get("path") or "/nonexistent"))
        return os.path.realpath(os.path.join(store.place.main or store.place.directory, written))
    except ValueError:  # no path can be spelled so
        return "/nonexistent"


def every_path(store: Store) -> dict[str, str]:
    return {change: path_of(store, entry) for change, entry in entries(store).items()}


def live(store: Store) -> dict[str, str]:
    """Change -> the top of its worktree, for those that are there."""
    paths, repository = every_path(store), store.place.repository
    return {
        change: path
        for change, path in paths.items()
        if os.path.lexists(f"{path}/.git")
        and not (repository and linked.is_anothers(repository, path))
    }


def change_here(store: Store) -> str | None:
    return next((change for change, path in live(store).items() if path == store.place.here), None)


def register(store: Store, change: str, path: str, branch: str | None, status: str) -> Record:
    now = times.stamp()
    entry: Record = entries(store).get(change, {})
    for stale in ("base", "unmerged", "ended", "ended_at", "landed_in"):
        entry.pop(stale, None)
    entry.update(path=path, branch=branch, mr=None, status=status)
    entry.update(created=now, lastActivity=now, lastVerified=now)
    store.open(*REGISTRY)["worktrees"][change] = entry
    return entry
