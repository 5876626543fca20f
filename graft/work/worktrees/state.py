"""Read .claude/worktree-state.json: a worktree's own progress, which git ignores."""

import os

from graft.git import branches
from graft.system import times
from graft.work.records import Json, Record, as_strings
from graft.work.store import StateFile, Store
from graft.work.worktrees import branch_state, registry, tracking


class WorktreeState(Record):
    change: str | None
    tasks_completed: list[str]
    tasks_remaining: list[str]
    current_task: str | None
    last_activity: str | None
    feedback_applied: list[str]
    claims: Json | None = None  # the claimed and blocked tasks, by id
    branch: str | None = None  # the branch that wrote it, if git tracks the file


FILE = tracking.FILE
EMPTY = WorktreeState.empty()
FIELDS = WorktreeState.__annotations__.keys()


def load(store: Store, root: str) -> WorktreeState:
    """Open the state of a checkout. A file that cannot be read is reported and left alone."""
    tracking.ignore(store)
    with store.reporting_unreadable(f"{root}/{FILE}"):
        return store.open(StateFile(f"{root}/{FILE}", EMPTY))
    return WorktreeState.empty()


def exists(root: str) -> bool:
    return os.path.lexists(f"{root}/{FILE}")


def is_inherited(store: Store, root: str, change: str) -> bool:
    """Tell whether the state is another worktree's, and came here with a branch or a merge."""
    named = load(store, root).change
    return named != change and (str(named) in registry.entries(store) or tracking.is_tracked(root))


def claims_source(store: Store, root: str) -> WorktreeState:
    """Open the state to read claims from. Those that a merge brought here are stale."""
    own = load(store, root) if exists(root) else EMPTY
    return EMPTY if own.branch and own.branch != branches.checked_out(root) else own


def reset(state: WorktreeState, change: str) -> None:
    vars(state).update(vars(WorktreeState.empty()))
    state.change, state.claims = change, {}


def applied(store: Store, root: str, change: str) -> list[str]:
    """Return the ids of the feedback that the change's worktree has applied."""
    own = load(store, root) if exists(root) and not is_inherited(store, root, change) else EMPTY
    recorded = [] if own.change == change else branch_state.feedback_applied(store, root, change)
    return list(dict.fromkeys([*recorded, *as_strings(own.feedback_applied)]))


def set_applied(store: Store, root: str, change: str, ids: list[str]) -> None:
    branch_state.write_feedback(store, root, change, ids)
    if is_inherited(store, root, change):
        if tracking.is_tracked(root):
            return
        reset(load(store, root), change)
    own = load(store, root)
    own.feedback_applied, own.last_activity = ids, times.stamp()
