"""Read and write work-state.BRANCH.json: what a branch commits of its work on a change.

The file lies beside the change's tasks.md, whose boxes are the progress, and holds the claims and
the applied feedback. Only the branch in its name writes or believes it. So no two branches
conflict over it, and a claim that a merge carries to another branch means nothing there.
"""

import os
import re
import zlib

from graft.errors import GraftError
from graft.git import branches, operations
from graft.work.records import Json, Record, as_strings
from graft.work.store import ABSENT, Store
from graft.work.tasks import checklist

_WITHOUT_PLAN = ".claude"  # where the file lies if the change has no tasks.md
_PATH = re.compile(rf"({checklist.CHANGES}/.+|{re.escape(_WITHOUT_PLAN)})/work-state\.[^/]+\.json")


class BranchState(Record):
    claims: Json | None = None
    feedback_applied: list[str] | None = None


def is_one(path: str) -> bool:
    """Tell whether a path, from the top of a checkout, is that of such a file."""
    return bool(_PATH.fullmatch(path))


def has_plan(root: str, change: str) -> bool:
    return checklist.exists(root, change)


def claims(store: Store, root: str, change: str) -> dict[str, Json]:
    """Return the claimed and blocked tasks that the branch at `root` has recorded, by id."""
    return _claims(_read(store, _existing(root, _beside_plan(root, change))))


def feedback_applied(store: Store, root: str, change: str) -> list[str]:
    folders = (_beside_plan(root, change), f"{root}/{_WITHOUT_PLAN}")
    found = (_read(store, _existing(root, folder)).feedback_applied for folder in folders)
    return list(dict.fromkeys(id for ids in found for id in as_strings(ids)))


def write_claims(store: Store, root: str, change: str, wanted: dict[str, Json]) -> None:
    if has_plan(root, change):
        old = claims(store, root, change)
        kept = {id: old[id] for id in wanted.keys() & old if _is_same(old[id], wanted[id])}
        _update(store, root, _beside_plan(root, change), "claims", wanted | kept)


def write_feedback(store: Store, root: str, change: str, ids: list[str]) -> None:
    if planned := has_plan(root, change):
        _update(store, root, _beside_plan(root, change), "feedback_applied", ids)
    _update(store, root, f"{root}/{_WITHOUT_PLAN}", "feedback_applied", [] if planned else ids)


def _is_same(old: Json, new: Json) -> bool:
    """Compare two claims. Renewing a lease is no change, or each heartbeat would need a commit."""
    return old.keys() == new.keys() and all(old[key] == new[key] for key in old.keys() - {"lease"})


def _claims(state: BranchState) -> dict[str, Json]:
    found = state.claims if isinstance(state.claims, dict) else {}
    return {id: claim for id, claim in found.items() if isinstance(claim, dict)}


def _beside_plan(root: str, change: str) -> str:
    return f"{root}/{checklist.CHANGES}/{change}"


def _path(root: str, folder: str) -> str | None:
    if not (branch := branches.checked_out(root)):
        return None
    raw = os.fsencode(branch)
    name = re.sub(rb"[^\w.-]", lambda match: b"%%%02X" % match[0][0], raw).decode()
    if len(name) > 100:
        name = f"{name[:100]}-{zlib.crc32(raw):08x}"
    return f"{folder}/work-state.{name}.json"


def _existing(root: str, folder: str) -> str | None:
    """Return the branch's file in a folder. Most folders have none, and then git is not asked."""
    try:
        names = os.listdir(folder)
    except (OSError, ValueError):
        return None
    return _path(root, folder) if any(name.startswith("work-state.") for name in names) else None


def _read(store: Store, path: str | None) -> BranchState:
    if path and not os.path.islink(path):
        with store.reporting_unreadable(path):
            if isinstance(found := store.read(path), dict):
                return BranchState.of(found)
    return BranchState()


def _update(store: Store, root: str, folder: str, field: str, value: Json | list[str]) -> None:
    """Set a field, and delete a file that this leaves empty. A failure is only reported."""
    path = _path(root, folder) if value else _existing(root, folder)
    if not path or os.path.islink(path) or operations.unfinished(root):
        return
    store.save()  # first, so that a branch records nothing that the state directory refuses
    try:
        found = store.read(path)
        if not isinstance(old := {} if found is ABSENT else found, dict):
            raise GraftError("it holds JSON of another shape, and is left as it is")
        new = {key: each for key, each in (old | {field: value}).items() if key != field or value}
        if new and new != old:
            store.write(path, new)
        elif old and not new:
            store.remove(path)
    except GraftError as error:
        store.report("not-recorded", path, error.cause, mendable=False)
