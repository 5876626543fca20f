"""The middle layer: .claude/worktree-state.json in each worktree, for the user to commit."""

import copy
import os

from graft.work import registry
from graft.work.store import Record, Store, Unreadable

FILE = ".claude/worktree-state.json"
_EMPTY: Record = {
    "change": None,
    "tasks_completed": [],
    "tasks_remaining": [],
    "current_task": None,
    "last_activity": None,
    "feedback_applied": [],
}


def state(store: Store, root: str) -> Record:
    """To read, or to change in place. A file that cannot be read is reported and left alone."""
    try:
        return store.open(f"{root}/{FILE}", _EMPTY)
    except Unreadable as error:
        store.find("unreadable", f"{root}/{FILE}", error.cause, mendable=False)
        return copy.deepcopy(_EMPTY)


def exists(root: str) -> bool:
    return os.path.lexists(f"{root}/{FILE}")


def is_inherited(store: Store, state: Record, change: str) -> bool:
    """Whether it is another worktree's, and came here with a branch or a merge."""
    return state["change"] != change and str(state["change"]) in registry.entries(store)


def start_afresh(state: Record, change: str) -> None:
    state.update(copy.deepcopy(_EMPTY), change=change, claims={})
