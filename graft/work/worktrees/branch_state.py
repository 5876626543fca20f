"""Read and write work-state.BRANCH.json: what a branch commits of its work on a change.

The file lies beside the change's tasks.md, whose boxes are the progress, and holds the claims and
the applied feedback. It begins only in the change's own worktree, and only the branch in its name
writes or believes it. So no two branches conflict over it, and a claim that a merge carries to
another branch means nothing there.

The folder may have such files under other names too. Most came with a merge, and are not the
branch's business. A stray is one that the branch added or edited itself: the branch was renamed,
or it began while the file was not yet committed.
"""

import contextlib
import os
import re
import zlib
from typing import NamedTuple

from graft.errors import GraftError, RepositoryError
from graft.git import branches, commits, operations
from graft.git.repository import Repository
from graft.system import files
from graft.work.records import Json, Record, as_strings
from graft.work.store import ABSENT, MAX_SIZE, Store
from graft.work.tasks import checklist
from graft.work.worktrees import registry

_WITHOUT_PLAN = ".claude"  # where the file lies if the change has no tasks.md
_NAME = re.compile(r"work-state\.[^/]+\.json")
_PATH = re.compile(rf"({checklist.CHANGES}/.+|\{_WITHOUT_PLAN})/{_NAME.pattern}")


class BranchState(Record):
    claims: Json | None = None
    feedback_applied: list[str] | None = None


class _OtherCopy(NamedTuple):
    path: str
    is_stray: bool
    original: bytes | None  # what it held before this branch touched it, if it existed


def is_one(path: str) -> bool:
    """Tell whether a path, from the top of a checkout, is that of such a file."""
    return bool(_PATH.fullmatch(path))


def claims(store: Store, root: str, change: str) -> dict[str, Json]:
    """Return the claimed and blocked tasks that the branch at `root` has recorded, by id."""
    return _claims(_believed(store, root, _beside_plan(root, change)))


def feedback_applied(store: Store, root: str, change: str) -> list[str]:
    folders = (_beside_plan(root, change), f"{root}/{_WITHOUT_PLAN}")
    found = (_believed(store, root, folder).feedback_applied for folder in folders)
    return list(dict.fromkeys(id for ids in found for id in as_strings(ids)))


def is_own_worktree(store: Store, root: str, change: str) -> bool:
    """Tell whether graft made or adopted the checkout for the change, and may add files to it."""
    is_registered = registry.present(store).get(change) == root != store.location.main
    return is_registered and registry.entries(store)[change].status != "unknown"


def write_claims(store: Store, root: str, change: str, wanted: dict[str, Json]) -> None:
    if checklist.exists(root, change):
        old = claims(store, root, change)
        kept = {id: old[id] for id in wanted.keys() & old if _is_same(old[id], wanted[id])}
        _update(store, root, _beside_plan(root, change), "claims", wanted | kept)


def write_feedback(store: Store, root: str, change: str, ids: list[str]) -> None:
    """Record the applied feedback. Outside the change's own worktree, only take some out."""
    if not is_own_worktree(store, root, change):
        recorded = feedback_applied(store, root, change)
        if (ids := [id for id in recorded if id in ids]) == recorded:
            return
    if planned := checklist.exists(root, change):
        _update(store, root, _beside_plan(root, change), "feedback_applied", ids)
    _update(store, root, f"{root}/{_WITHOUT_PLAN}", "feedback_applied", [] if planned else ids)


def clear_left_behind(store: Store) -> None:
    """Delete the directory of a change that git took away, if only uncommitted copies keep it."""
    for change, root in registry.present(store).items():
        names = _names_in(folder := _beside_plan(root, change))
        inside = os.path.relpath(folder, root)
        with contextlib.suppress(OSError):
            is_left = names and names == sorted(os.listdir(folder)) and not os.path.islink(folder)
            if is_left and not (branches.head_has(root, inside) or operations.unfinished(root)):
                store.report("left-over", folder, "only its work state outlasted the change")
                for name in names:
                    store.remove(f"{folder}/{name}")
                if not store.dry_run:
                    os.rmdir(folder)


def _is_same(old: Json, new: Json) -> bool:
    """Compare two claims. Renewing a lease is no change, or each heartbeat would need a commit."""
    return old.keys() == new.keys() and all(old[key] == new[key] for key in old.keys() - {"lease"})


def _claims(state: BranchState) -> dict[str, Json]:
    found = state.claims if isinstance(state.claims, dict) else {}
    return {id: claim for id, claim in found.items() if isinstance(claim, dict)}


def _beside_plan(root: str, change: str) -> str:
    return f"{root}/{checklist.CHANGES}/{change}"


def _path(root: str, folder: str) -> str | None:
    branch = branches.checked_out(root)
    return f"{folder}/{_name_for(branch)}" if branch else None


def _source(root: str, path: str) -> str:
    """Return the file that speaks for the branch: its own, or else one under an earlier name."""
    others = () if os.path.lexists(path) else _unmerged(root, path)
    return next((each.path for each in others if each.is_stray), path)


def _believed(store: Store, root: str, folder: str) -> BranchState:
    """Read the branch's file in a folder. Most folders have none, and then git is not asked."""
    path = _names_in(folder) and _path(root, folder)
    return _read(store, _source(root, path)) if path else BranchState()


def _read(store: Store, path: str) -> BranchState:
    if not os.path.islink(path):
        with store.reporting_unreadable(path):
            if isinstance(found := store.read(path), dict):
                return BranchState.of(found)
    return BranchState()


def _update(store: Store, root: str, folder: str, field: str, value: Json | list[str]) -> None:
    """Set a field, and delete a file that this leaves empty. A failure is only reported."""
    path = (value or _names_in(folder)) and _path(root, folder)
    if not path or os.path.islink(path) or operations.unfinished(root):
        return
    store.save()  # first, so that a branch records nothing that the state directory refuses
    try:
        changed = _rewrite(store, root, path, {field: value})
    except GraftError as error:
        store.report("not-recorded", path, error.cause, mendable=False)
    else:
        if changed and root != store.location.checkout and not store.dry_run:
            detail = f"its {os.path.relpath(path, root)} was changed from here; commit that there"
            store.report("other-checkout", root, detail, mendable=False)


def _rewrite(store: Store, root: str, path: str, fields: Json) -> bool:
    """Write the branch's file, undo its strays, and return whether any file changed."""
    found = store.read(source := _source(root, path))
    if not isinstance(old := {} if found is ABSENT else found, dict):
        raise GraftError("it holds JSON of another shape, and is left as it is")
    known = BranchState.__annotations__
    new = {key: each for key, each in (old | fields).items() if each or key not in known}
    others = _unmerged(root, path)
    for stray in (strays := [each for each in others if each.is_stray]):
        if stray.original is None:
            store.remove(stray.path)
        else:
            store.write_bytes(stray.path, stray.original)
    if not new and any(_claims(_read(store, each.path)) for each in others):
        new = {"claims": {}}  # or a clone that lacks their branch would take them for this one's
    if differs := new != (old if source == path else {}):
        if new:
            store.write(path, new)
        else:
            store.remove(path)
    return differs or bool(strays)


def _name_for(branch: str) -> str:
    raw = os.fsencode(branch)
    name = re.sub(rb"[^\w.-]", lambda match: b"%%%02X" % match[0][0], raw).decode()
    if len(name) > 100:
        name = f"{name[:100]}-{zlib.crc32(raw):08x}"
    return f"work-state.{name}.json"


def _names_in(folder: str) -> list[str]:
    try:
        return sorted(filter(_NAME.fullmatch, os.listdir(folder)))
    except (OSError, ValueError):
        return []


def _unmerged(root: str, own: str) -> list[_OtherCopy]:
    """Return the files beside the branch's `own` that are not as the default branch gave them."""
    folder, found = os.path.dirname(own), []
    for path in (f"{folder}/{name}" for name in _names_in(folder)):
        with contextlib.suppress(OSError, RepositoryError):
            if path != own and not os.path.islink(path) and (copy := _examine(root, path)):
                found.append(copy)
    return found


def _examine(root: str, path: str) -> _OtherCopy | None:
    repository = Repository(f"{root}/.git")
    head, defaults = branches.tip(repository, "HEAD"), branches.default_tips(repository)
    if not head or not defaults:
        return None
    content, inside = files.read(path, MAX_SIZE).splitlines(), os.path.relpath(path, root)

    def compared_with(tip: str) -> _OtherCopy:
        fork = commits.merge_base(repository, head, tip)
        original = commits.read_file(repository, fork, inside) if fork else None
        return _OtherCopy(path, original is None or original.splitlines() != content, original)

    by_default = [compared_with(tip) for tip in defaults.values()]
    if not all(each.is_stray for each in by_default):
        return None
    owner = _tip_of_owner(repository, head, path)
    return compared_with(owner) if owner else by_default[0]


def _tip_of_owner(repository: Repository, head: str, path: str) -> str | None:
    """Return the tip of the branch in a file's name. One that a rename left on origin is none."""
    from urllib.parse import unquote

    branch = unquote(os.path.basename(path).removeprefix("work-state.").removesuffix(".json"))
    if local := branches.tip(repository, f"refs/heads/{branch}"):
        return local
    remote = branches.tip(repository, f"refs/remotes/origin/{branch}")
    return remote if remote and not branches.contains(repository, head, remote) else None
