"""Choose which checkout's copy of each tasks.md counts."""

import os

from graft.git import branches, checkouts
from graft.system import files
from graft.work.store import Store
from graft.work.tasks import checklist
from graft.work.worktrees import registry


def roots(store: Store) -> dict[str, str]:
    """Return, for each active change, the top of the checkout whose tasks.md counts."""
    worktrees, entries = registry.present(store), registry.entries(store)
    main = store.location.main or _on_default_branch(store, worktrees)
    found = dict.fromkeys(checklist.changes_in(main), main) if main else {}
    archived = checklist.archived_in(main) if main else set()
    for change, root in worktrees.items():
        if change in archived and change not in found and entries[change].status == "merged":
            continue
        if os.path.isfile(checklist.path_in(root, change)):
            found[change] = root
        elif change in found and change in checklist.archived_in(root):
            del found[change]
            archived.add(change)
    for root in worktrees.values():
        for name in files.names_in(f"{root}/{checklist.CHANGES}"):
            if name not in found and name not in archived and _began_in(root, name, main):
                found[name] = root
    return dict(sorted(found.items()))


def _on_default_branch(store: Store, worktrees: dict[str, str]) -> str | None:
    """Return the default branch's worktree, which is the main checkout of a bare repository."""
    entries, targets = (
        registry.entries(store),
        branches.targets(store.location.require_repository()),
    )
    changes = (change for change in worktrees if str(entries[change].branch) in targets)
    return next(map(worktrees.get, changes), None)


def _began_in(root: str, change: str, main: str | None) -> bool:
    """Tell whether the change is new in this worktree, and not one that main renamed or dropped."""
    path = checklist.path_in(root, change)
    if change == "archive" or not os.path.isfile(path):
        return False
    return not (main and checkouts.has_dropped(main, path.removeprefix(f"{root}/"), root))
