"""Add and remove the worktree of a change."""

import filecmp
import os

from graft.errors import GraftError
from graft.git import branches, checkouts
from graft.git.repository import Repository
from graft.git.worktree import linked
from graft.git.worktree.linked import Linked
from graft.system import files
from graft.system.text import brief_list
from graft.work import checklist, drift, intake, landing, local, names, registry
from graft.work.store import Record, Store


def add(store: Store, change: str, pull: int | None, base: str | None) -> Record:
    """For a worktree that is already there, this adopts it or records its pull request."""
    repository = store.place.require_repository()
    drift.discover(store)
    if adopted := change in registry.live(store):
        entry = registry.entries(store)[change]
        if pull is None and entry.get("status") != "unknown":
            raise GraftError(f"the change '{change}' already has the worktree {entry['path']}")
        entry["status"] = "active" if entry.get("status") == "unknown" else entry.get("status")
    else:
        names.check(change, "change", ("shared", "archive"))
        if base and branches.tip(repository, f"refs/heads/{change}"):
            raise GraftError(
                f"the branch '{change}' already exists, so it cannot start at {base}",
                "Leave out --base to check it out as it is.",
            )
        entry = _create(store, repository, change, base)
    entry["mr"] = pull or entry.get("mr")
    state = local.state(store, registry.path_of(store, entry))
    # What a new checkout has may be another clone's, where feedback has other ids.
    if local.is_inherited(store, state, change) or (state["change"] != change and not adopted):
        local.start_afresh(state, change)
    state["change"] = change
    intake.open_graph(store)
    return entry


def _create(store: Store, repository: Repository, change: str, base: str | None) -> Record:
    published = None if base else branches.tip(repository, f"refs/remotes/origin/{change}")
    start = published or repository.resolve(base or "HEAD")
    beside = store.place.main or repository.common_dir
    name = os.path.basename(beside).removesuffix(".git") or repository.name
    path = os.path.join(os.path.dirname(beside), f"{name}-{change}")
    if os.path.lexists(path):
        raise GraftError(f"{path} already exists", "Move it away, or choose another name.")
    for each in linked.every(repository):
        if not each.present and not each.locked and (each.path == path or each.branch == change):
            linked.remove(repository, each)  # its directory was deleted, and it holds the branch
    is_new = branches.tip(repository, f"refs/heads/{change}") is None
    for file, why in linked.add(repository, path, change, start).items():
        store.find("incomplete", f"{path}/{file}", why, mendable=False)
    entry = registry.register(store, change, path, change, "active")
    entry["base"] = start if is_new and not published else None
    if entry["base"] and not base and store.place.here:
        _warn_of_edits_left_behind(store, store.place.here, path, change)
    return entry


def _warn_of_edits_left_behind(store: Store, here: str, there: str, change: str) -> None:
    old, new = (checklist.path_in(root, change) for root in (here, there))
    if os.path.isfile(old) and os.path.isfile(new) and not filecmp.cmp(old, new, shallow=False):
        detail = f"its uncommitted edits are not in {new}, which counts from now on"
        store.find("left-behind", old, detail, mendable=False)


def remove(store: Store, change: str, force: bool) -> Record:
    """Removes the files and the entry. The branch stays, so no commit is lost."""
    repository = store.place.require_repository()
    drift.discover(store)
    entry = registry.entries(store).get(change)
    if entry is None:
        raise names.unknown("change", change, registry.entries(store))
    path = registry.path_of(store, entry)
    if worktree := next((each for each in linked.every(repository) if each.path == path), None):
        if not force and (risk := _at_risk(repository, entry, worktree)):
            raise GraftError(f"the worktree of '{change}' {risk}", "--force removes it anyway.")
        linked.remove(repository, worktree)
    del store.open(*registry.REGISTRY)["worktrees"][change]
    store.forget_below(path)
    return entry


def _at_risk(repository: Repository, entry: Record, worktree: Linked) -> str | None:
    from graft.git import status

    if worktree.locked:
        return "is locked"
    if not worktree.present:
        return None
    if operation := checkouts.operation(worktree.path):
        return f"has an unfinished {operation}"
    for each in linked.every(repository):
        if each.present and each.path.startswith(f"{worktree.path}/"):
            return f"holds the worktree {each.path}"
    files.clear_abandoned(os.path.dirname(f"{worktree.path}/{local.FILE}"))
    tree = status.scan(Repository.discover(worktree.path))
    if tree.unknown:
        return f"may have uncommitted changes: {tree.unknown.cause}"
    kinds = set(status.Kind) - {status.Kind.MISSING}
    if changed := [path for path in tree.paths(*kinds) if path != local.FILE]:
        return f"has uncommitted changes: {brief_list(changed)}"
    if files.names_in(f"{repository.common_dir}/worktrees/{worktree.name}/modules"):
        return "has submodules, whose commits would go with it"
    targets, tip = branches.targets(repository), tree.commit
    merged = entry.get("status") == "merged" and entry.get("ended_at") == tip
    safe = (
        any(branches.contains(repository, target, tip) for target in targets.values())
        or (merged and not landing.was_undone(repository, entry, targets))
        or (worktree.branch is not None and tip == entry.get("base"))
        or landing.landed(repository, entry, tip, targets)
    )
    return None if safe else f"has unmerged commits on {worktree.branch or 'a detached HEAD'}"
