"""Correct the registry of worktrees by what git and GitHub say."""

import os
from collections.abc import Container

from graft.errors import RepositoryError
from graft.git import branches
from graft.git.worktree import linked
from graft.git.worktree.linked import Linked
from graft.system import files, times
from graft.work import checklist, landing, local, registry
from graft.work.store import Store


def rebuild_if_lost(store: Store) -> None:
    """Which copy of a tasks.md counts must be known before any task is touched."""
    known = registry.entries(store)
    path = store.path(registry.REGISTRY[0])
    if not known and store.place.repository and (path in store.lost or not os.path.lexists(path)):
        _register_others(store, linked.every(store.place.repository), lost=True)


def discover(store: Store) -> None:
    """Register a worktree that git has just been given, cheaply enough for every command."""
    rebuild_if_lost(store)
    if repository := store.place.repository:
        admin = files.names_in(f"{repository.common_dir}/worktrees")
        count = sum(not name.startswith(linked.TEMPORARY) for name in admin)
        if count != len(set(registry.live(store).values()) - {store.place.main}):
            present = [each for each in linked.every(repository) if each.present]
            _register_others(store, _follow_moves(store, present), lost=False)


def verify(store: Store, pulls: landing.Pulls, unanswered: Container[str] = ()) -> None:
    """`unanswered` are the branches that GitHub was asked about in vain."""
    repository = store.place.repository
    if repository is None:
        return
    rebuild_if_lost(store)
    if not store.dry:
        linked.make_movable(repository, set(registry.every_path(store).values()))
    present = [each for each in linked.every(repository) if each.present]
    _register_others(store, _follow_moves(store, present), lost=False)
    by_path, targets = {each.path: each for each in present}, branches.targets(repository)
    for change, entry in registry.entries(store).items():
        path = registry.path_of(store, entry)
        worktree = by_path.get(path)
        if worktree and worktree.branch and worktree.branch != entry.get("branch"):
            detail = f"is on the branch {worktree.branch}, not {entry.get('branch')}"
            store.find("worktree-drift", change, detail)
            entry.update(branch=worktree.branch, mr=None, base=None, unmerged=None)
            if entry.get("status") == "merged":
                entry.update(
                    status="active", ended=None, ended_at=None, landed_in=None, merged_mr=None
                )
        there = worktree is not None or path == store.place.main
        try:
            status, why = landing.status_of(repository, entry, there, targets, pulls)
        except RepositoryError as error:
            store.find("unverified", change, error.cause, mendable=False)
            continue
        if status != entry.get("status"):
            store.find("worktree-drift", change, f"{status}: {why}")
            entry.update(status=status, ended=None if status == "active" else times.stamp())
        if str(entry.get("branch")) not in unanswered:
            entry["lastVerified"] = times.stamp()


def _follow_moves(store: Store, present: list[Linked]) -> list[Linked]:
    """Returns the worktrees that the registry does not have."""
    paths = registry.every_path(store)
    others = [each for each in present if each.path not in paths.values()]
    for change, entry in registry.entries(store).items():
        moved = next(
            (each for each in others if each.branch and each.branch == entry.get("branch")), None
        )
        if (
            moved
            and not os.path.lexists(f"{paths[change]}/.git")
            and entry.get("status") != "merged"
        ):
            store.find("worktree-drift", change, f"moved to {moved.path}")
            entry["path"] = moved.path
            others.remove(moved)
    return others


def _register_others(store: Store, others: list[Linked], lost: bool) -> None:
    repository = store.place.require_repository()
    for worktree in filter(lambda each: each.present, others):
        live = registry.live(store)
        change, ours = _change_of(store, worktree, {*live, *(each.branch for each in others)})
        while change in live:
            change += "+"
        status = "active" if lost and ours else "unknown"
        entry = registry.register(store, change, worktree.path, worktree.branch, status)
        if began := branches.created(repository, worktree.branch or ""):
            entry.update(base=began[0], created=times.stamp(began[1]))
        detail = "rebuilt from git" if status == "active" else "unknown: git has it, graft did not"
        store.find("worktree-drift", change, f"{detail} ({worktree.path})")


def _change_of(store: Store, worktree: Linked, taken: Container[object]) -> tuple[str, bool]:
    """Its name, and whether the worktree's own state file vouches for it."""
    guess, main = worktree.branch or os.path.basename(worktree.path), store.place.main
    named = local.state(store, worktree.path)["change"] if local.exists(worktree.path) else None
    if named == guess:
        return guess, True
    if named and guess in branches.targets(store.place.require_repository()):
        named = None  # it has the file of every change that lands there
    # A branch inherits the file of the branch it started from, or of the one merged last.
    inherited = main and local.exists(main) and local.state(store, main)["change"] == named
    if isinstance(named, str) and named and "/" not in named and not (inherited or named in taken):
        return named, True
    last = guess.rpartition("/")[2]
    return (last if os.path.isfile(checklist.path_in(worktree.path, last)) else guess), False
