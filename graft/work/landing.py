"""Whether a worktree's branch has landed, as git and its pull requests tell."""

from collections.abc import Mapping

from graft.git import branches, commits, trees
from graft.git.repository import Repository
from graft.system import times
from graft.work.store import Record

Pulls = Mapping[str, list[Record]]  # branch -> its pull requests, if GitHub told


def status_of(
    repository: Repository, entry: Record, there: bool, targets: dict[str, str], pulls: Pulls
) -> tuple[str, str]:
    """The status that the entry should have, and why. `there`: whether its worktree is."""
    branch, status = str(entry.get("branch")), str(entry.get("status"))
    tip = branches.tip(repository, f"refs/heads/{branch}")
    unmoved = entry.get("ended_at") in (None, tip) and not was_undone(repository, entry, targets)
    if status == "merged" and (unmoved or not there or tip is None):
        return status, ""
    if tip:
        committed = commits.describe(repository, tip).time
        if committed > (times.moment(entry.get("lastActivity")) or 0):
            entry["lastActivity"] = times.stamp(committed)
    entry.pop("landed_in", None)
    why = landed(repository, entry, tip, targets) or _merged_pull(repository, entry, tip, pulls)
    if why:
        entry["ended_at"] = tip
        return "merged", why
    if not there:
        return "abandoned", f"{entry.get('path')} is gone"
    if status == "merged" and not _differs_from_all(repository, tip or "", targets):
        return status, ""  # it has only caught up with where it landed
    if status == "merged":
        return "active", "it has commits that are not merged"
    return ("unknown", "") if status == "unknown" else ("active", "the worktree is there")


def was_undone(repository: Repository, entry: Record, targets: dict[str, str]) -> bool:
    """Whether the targets have dropped the commit in which the branch was seen to have landed."""
    if not (seen := entry.get("landed_in")):
        return False
    return not repository.has(seen) or not any(
        branches.contains(repository, target, seen) for target in targets.values()
    )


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
                entry["landed_in"] = target
                return f"{branch} is merged into {name}"
    if contained or tip == entry.get("base"):
        return None
    entry["unmerged"] = tip
    for name, target in targets.items():
        if branches.changes_landed(repository, tip, target):
            entry["landed_in"] = target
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
