"""The middle layer: .claude/worktree-state.json in each worktree, for the user to commit."""

import os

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
        return {**_EMPTY, "feedback_applied": []}


def exists(root: str) -> bool:
    return os.path.lexists(f"{root}/{FILE}")
