"""Read .claude/worktree-state.json: a worktree's own progress, which its user may commit."""

import os

from graft.work.records import Json, Record
from graft.work.store import StateFile, Store
from graft.work.worktrees import registry


class WorktreeState(Record):
    change: str | None
    tasks_completed: list[str]
    tasks_remaining: list[str]
    current_task: str | None
    last_activity: str | None
    feedback_applied: list[str]
    claims: Json | None = None  # the claimed and blocked tasks, by id


FILE = ".claude/worktree-state.json"
EMPTY = WorktreeState.empty()


def load(store: Store, root: str) -> WorktreeState:
    """Open the state of a checkout. A file that cannot be read is reported and left alone."""
    with store.reporting_unreadable(f"{root}/{FILE}"):
        return store.open(StateFile(f"{root}/{FILE}", EMPTY))
    return WorktreeState.empty()


def exists(root: str) -> bool:
    return os.path.lexists(f"{root}/{FILE}")


def is_inherited(store: Store, state: WorktreeState, change: str) -> bool:
    """Tell whether the state is another worktree's, and came here with a branch or a merge."""
    return state.change != change and str(state.change) in registry.entries(store)


def reset(state: WorktreeState, change: str) -> None:
    vars(state).update(vars(WorktreeState.empty()))
    state.change, state.claims = change, {}
