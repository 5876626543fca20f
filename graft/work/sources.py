"""Which checkout's copy of each tasks.md counts."""

import os

from graft.git import branches, checkouts
from graft.system import files
from graft.work import checklist, registry
from graft.work.store import Store


def roots(store: Store) -> dict[str, str]:
    """Change -> the top of that checkout."""
    worktrees, entries = registry.live(store), registry.entries(store)
    trunk = store.place.main or _on_default_branch(store, worktrees)
    found = dict.fromkeys(checklist.changes_in(trunk), trunk) if trunk else {}
    archived = checklist.archived_in(trunk) if trunk else set()
    for change, root in worktrees.items():
        if change in archived and change not in found and entries[change].get("status") == "merged":
            continue
        if os.path.isfile(checklist.path_in(root, change)):
            found[change] = root
        elif change in found and change in checklist.archived_in(root):
            del found[change]
            archived.add(change)
    for root in worktrees.values():
        for name in files.names_in(f"{root}/{checklist.CHANGES}"):
            if name not in found and name not in archived and _began_in(root, name, trunk):
                found[name] = root
    return dict(sorted(found.items()))


def _on_default_branch(store: Store, worktrees: dict[str, str]) -> str | None:
    """In a bare repository, that worktree stands for the main checkout."""
    entries, targets = registry.entries(store), branches.targets(store.place.require_repository())
    changes = (change for change in worktrees if str(entries[change].get("branch")) in targets)
    return next(map(worktrees.get, changes), None)


def _began_in(root: str, change: str, trunk: str | None) -> bool:
    """As opposed to one that the trunk had when they parted, and has since renamed or dropped."""
    path = checklist.path_in(root, change)
    if change == "archive" or not os.path.isfile(path):
        return False
    return not (trunk and checkouts.has_dropped(trunk, path.removeprefix(f"{root}/"), root))
