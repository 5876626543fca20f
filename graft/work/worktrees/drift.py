"""Correct the registry where git has worktrees that are new or have moved."""

import os
from collections.abc import Container

from graft.git import branches, linked
from graft.git.linked import Linked
from graft.git.repository import Repository
from graft.system import files, times
from graft.work.store import Store
from graft.work.tasks import checklist
from graft.work.worktrees import registry, state


def discover(store: Store) -> None:
    """Register the worktrees that only git knows. This is cheap enough for every command."""
    _rebuild_if_lost(store)
    if repository := store.location.repository:
        known_to_git = files.names_in(f"{repository.common_dir}/worktrees")
        if len(known_to_git) != len(set(registry.present(store).values()) - {store.location.main}):
            _register(store, _follow_moves(store, linked.every(repository)), rebuilding=False)


def rescan(store: Store, repository: Repository) -> dict[str, Linked]:
    """Compare every entry's path with git, and return the worktrees that exist, by path."""
    _rebuild_if_lost(store)
    if not store.dry_run:
        linked.make_movable(repository, set(registry.paths(store).values()))
    present = [each for each in linked.every(repository) if each.present]
    _register(store, _follow_moves(store, present), rebuilding=False)
    return {each.path: each for each in present}


def _rebuild_if_lost(store: Store) -> None:
    """Rebuild a missing or corrupt registry, since it decides which copy of a tasks.md counts."""
    known, path = registry.entries(store), store.path(registry.FILE.name)
    repository = store.location.repository
    is_lost = path in store.corrupt or store.failure or not os.path.lexists(path)
    if not known and repository and is_lost:
        _register(store, linked.every(repository), rebuilding=True)


def _follow_moves(store: Store, worktrees: list[Linked]) -> list[Linked]:
    """Update the paths of moved worktrees, and return the worktrees that still have no entry."""
    paths = registry.paths(store)
    others = [each for each in worktrees if each.present and each.path not in paths.values()]
    for change, entry in registry.entries(store).items():
        moved = next((each for each in others if each.branch and each.branch == entry.branch), None)
        if moved and not os.path.lexists(f"{paths[change]}/.git") and entry.status != "merged":
            store.report("worktree-drift", change, f"moved to {moved.path}")
            entry.path = moved.path
            others.remove(moved)
    return others


def _register(store: Store, worktrees: list[Linked], rebuilding: bool) -> None:
    for worktree in filter(lambda each: each.present, worktrees):
        taken = registry.present(store)
        change, sure = _guess_change(store, worktree, {*taken, *(w.branch for w in worktrees)})
        while change in taken:
            change += "+"
        status = "active" if rebuilding and sure else "unknown"
        entry = registry.register(store, change, worktree.path, worktree.branch, status)
        if began := branches.created(store.location.require_repository(), worktree.branch or ""):
            entry.base, entry.created = began[0], times.stamp(began[1])
        detail = "rebuilt from git" if status == "active" else "unknown: git has it, graft did not"
        detail += f" ({worktree.path})"
        if status == "unknown":
            detail += "; this worktree is now registered"
        store.report("worktree-drift", change, detail)


def _guess_change(store: Store, worktree: Linked, taken: Container[object]) -> tuple[str, bool]:
    """Return the name of the worktree's change, and whether its state file confirms that name."""
    guess, main = worktree.branch or os.path.basename(worktree.path), store.location.main
    named = state.load(store, worktree.path).change if state.exists(worktree.path) else None
    if named == guess:
        return guess, True
    if named and guess in branches.default_tips(store.location.require_repository()):
        named = None  # the default branch gets the state file of every change that is merged
    # A branch inherits the file of the branch it started from, or of the one merged last.
    inherited = main and state.exists(main) and state.load(store, main).change == named
    if isinstance(named, str) and named and "/" not in named and not (inherited or named in taken):
        return named, True
    last = guess.rpartition("/")[2]
    return (last if checklist.exists(worktree.path, last) else guess), False
