"""Correct the registry of worktrees by what git and GitHub say."""

import os
from collections.abc import Mapping

from graft import files, times
from graft.errors import RepositoryError
from graft.git import branches, commits, linked, trees
from graft.git.linked import Linked
from graft.git.repository import Repository
from graft.work import checklist, local, registry
from graft.work.store import Record, Store

Pulls = Mapping[str, list[Record]]  # branch -> its pull requests, if GitHub told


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


def verify(store: Store, pulls: Pulls) -> None:
    repository = store.place.repository
    if repository is None:
        return
    rebuild_if_lost(store)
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
        there = worktree is not None or path == store.place.main
        try:
            status, why = _status(repository, entry, there, targets, pulls)
        except RepositoryError as error:
            store.find("unverified", change, error.cause, mendable=False)
            continue
        if status != entry.get("status"):
            store.find("worktree-drift", change, f"{status}: {why}")
            entry.update(status=status, ended=None if status == "active" else times.stamp())
        entry["lastVerified"] = times.stamp()


def _status(
    repository: Repository, entry: Record, there: bool, targets: dict[str, str], pulls: Pulls
) -> tuple[str, str]:
    branch, status = str(entry.get("branch")), str(entry.get("status"))
    tip = branches.tip(repository, f"refs/heads/{branch}")
    if status == "merged" and (not there or entry.get("ended_at") in (None, tip) or tip is None):
        return status, ""
    if tip:
        committed = commits.describe(repository, tip).time
        if committed > (times.moment(entry.get("lastActivity")) or 0):
            entry["lastActivity"] = times.stamp(committed)
    why = landed(repository, entry, tip, targets) or _merged_pull(repository, entry, tip, pulls)
    if why:
        entry["ended_at"] = tip
        return "merged", why
    if not there:
        return "abandoned", f"{entry.get('path')} is gone"
    if status == "merged" and not _differs_from_all(repository, tip or "", targets):
        return status, ""  # it has only caught up with where it landed
    if status == "merged":
        return "active", "it has commits that came after the merge"
    return ("unknown", "") if status == "unknown" else ("active", "the worktree is there")


def _differs_from_all(repository: Repository, tip: str, targets: dict[str, str]) -> bool:
    bases = (commits.merge_base(repository, tip, target) for target in targets.values())
    return all(trees.changed_paths(repository, base, tip) for base in bases)


def landed(
    repository: Repository, entry: Record, tip: str | None, targets: dict[str, str]
) -> str | None:
    """How the branch's work reached a target, if it has. `unmerged` remembers seeing it outside."""
    branch = str(entry.get("branch"))
    tip = tip or entry.get("unmerged")  # the branch may have been deleted after its merge
    if not tip or branch in targets or not repository.has(tip):
        return None
    contained = False
    for name, target in targets.items():
        if branches.contains(repository, target, tip):
            contained = True
            own = tip != entry.get("base") and branches.has_own_commits(
                repository, branch, tip, target
            )
            if own or tip == entry.get("unmerged"):
                return f"{branch} is merged into {name}"
    if contained or tip == entry.get("base"):
        return None
    entry["unmerged"] = tip
    for name, target in targets.items():
        if branches.changes_landed(repository, tip, target):
            return f"{branch} was squashed or rebased into {name}"
    return None


def _merged_pull(repository: Repository, entry: Record, tip: str | None, told: Pulls) -> str | None:
    branch = str(entry.get("branch"))
    pulls = [
        pull
        for pull in told.get(branch, [])
        if pull.get("state") == "open" or pull.get("merged_at")
        if pull.get("number") != entry.get("merged_mr") and not _outgrown(repository, pull, tip)
    ]
    if not pulls:
        return None
    reflog = branches.created(repository, branch)
    began = times.moment(entry.get("created")) or (reflog[1] if reflog else 0)

    def is_ours(pull: Record) -> bool:
        """An earlier branch of the same name may have had pull requests."""
        same = _head_of(pull) == tip and tip != entry.get("base")
        since = times.moment(pull.get("created_at") or pull.get("merged_at")) or 0
        return same or pull.get("state") == "open" or since >= began

    named = [pull for pull in pulls if str(pull.get("number")) == str(entry.get("mr")).lstrip("#")]
    ours = named or sorted(filter(is_ours, pulls), key=lambda pull: pull.get("state") != "open")
    if ours:
        entry["mr"] = ours[0].get("number")
        if ours[0].get("merged_at"):
            entry["merged_mr"] = entry["mr"]
            return f"pull request #{entry['mr']} is merged"
    return None


def _head_of(pull: Record) -> str:
    head = pull.get("head")
    return str(head.get("sha")) if isinstance(head, dict) else ""


def _outgrown(repository: Repository, pull: Record, tip: str | None) -> bool:
    """Whether the branch went on after the commit that was merged."""
    head = _head_of(pull)
    if not pull.get("merged_at") or tip is None or tip == head:
        return False
    known = repository.has(head)
    return known and branches.contains(repository, tip, head)


def _follow_moves(store: Store, present: list[Linked]) -> list[Linked]:
    """Returns the worktrees that the registry does not have."""
    paths = {
        change: registry.path_of(store, entry) for change, entry in registry.entries(store).items()
    }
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
        change, ours = _change_of(store, worktree)
        live = registry.live(store)
        while change in live:
            change += "+"
        status = "active" if lost and ours else "unknown"
        entry = registry.register(store, change, worktree.path, worktree.branch, status)
        if began := branches.created(repository, worktree.branch or ""):
            entry.update(base=began[0], created=times.stamp(began[1]))
        detail = "rebuilt from git" if status == "active" else "unknown: git has it, graft did not"
        store.find("worktree-drift", change, f"{detail} ({worktree.path})")


def _change_of(store: Store, worktree: Linked) -> tuple[str, bool]:
    """Its name, and whether the worktree's own state file vouches for it."""
    guess, main = worktree.branch or os.path.basename(worktree.path), store.place.main
    named = local.state(store, worktree.path)["change"] if local.exists(worktree.path) else None
    if named == guess:
        return guess, True
    # A branch inherits the file of whichever change was merged last.
    inherited = main and local.exists(main) and local.state(store, main)["change"] == named
    if isinstance(named, str) and named and "/" not in named and not inherited:
        return named, True
    last = guess.rpartition("/")[2]
    return (last if os.path.isfile(checklist.path_in(worktree.path, last)) else guess), False
