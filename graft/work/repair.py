"""Verify all work state, mend what can be mended, and prune old feedback and log lines."""

import contextlib
import os
import stat
from dataclasses import dataclass
from typing import Any

from graft.system import files
from graft.system.text import brief_list, plural
from graft.work import context, feedback
from graft.work.problems import LOG, logged_at
from graft.work.store import StateFile, Store
from graft.work.tasks import graph
from graft.work.tasks.board import Board, open_board
from graft.work.workflows import actions, workflow
from graft.work.worktrees import branch_state, merge_status, registry

_CORE_FILES: list[StateFile[Any]] = [
    graph.GRAPH,
    graph.CURRENT,
    registry.FILE,
    feedback.FILE,
    context.SHARED,
]


@dataclass
class Repaired:
    """The parts of the state that could be read."""

    workflows: list[workflow.Workflow]
    worktrees: dict[str, registry.Worktree]
    board: Board | None = None
    feedback_log: feedback.FeedbackLog | None = None


def repair(store: Store, github: merge_status.GitHubAnswers) -> Repaired:
    """Open every file, which mends it. One unreadable file does not stop the rest."""
    for why in dict.fromkeys(github.failures.values()):
        branches = [branch for branch, each in github.failures.items() if each == why]
        store.report("unverified", ", ".join(branches), f"not verified: {why}", mendable=False)
    if os.path.isdir(top := store.location.directory) and not os.access(top, os.W_OK):
        store.give_up(f"cannot write {top}: it is read-only, or another user's")
    found = Repaired(workflows=list(workflow.load_all(store)), worktrees={})
    with store.reporting_unreadable():
        merge_status.verify(store, github)
        found.worktrees = registry.entries(store)
    with store.reporting_unreadable():
        found.board = open_board(store)
    with store.reporting_unreadable():
        found.feedback_log = feedback.FeedbackLog(store)
        branch_state.clear_left_behind(store)
    optional: list[StateFile[Any]] = [*map(context.file_of, context.changes(store))]
    for file in (*optional, actions.LAST_COMPLETION):
        with store.reporting_unreadable():
            store.inspect(file)
    with store.reporting_unreadable():
        _repair_log(store)
    for file in _CORE_FILES:
        with store.reporting_unreadable():
            store.ensure(file)
    _repair_permissions(store)
    return found


def prune(store: Store, found: Repaired, before: float) -> tuple[list[str], int]:
    """Delete old settled feedback and old log lines. Return the ids, and the number of lines."""
    ids, dropped = found.feedback_log.prune(before) if found.feedback_log else [], 0
    with store.reporting_unreadable():
        lines = store.log_lines()
        recent = [line for line in lines if (logged_at(line) or before) >= before]
        if dropped := len(lines) - len(recent):
            store.write_bytes(LOG, b"".join(line + b"\n" for line in recent))
    return ids, dropped


def _repair_log(store: Store) -> None:
    lines = store.log_lines()
    sound = [line for line in lines if not line.strip() or logged_at(line) is not None]
    if len(sound) < len(lines):
        kept = store.keep_corrupt(store.path(LOG))
        store.report("corrupt", LOG, f"{plural(len(lines) - len(sound), 'line')} of no JSON{kept}")
        store.write_bytes(LOG, b"".join(line + b"\n" for line in sound))


def _repair_permissions(store: Store) -> None:
    top = store.location.directory
    if store.failure or not os.path.isdir(top):
        return
    if not os.path.lexists(store.path(".gitignore")):
        store.report("permissions", ".gitignore", "missing, so git would commit the state")
    exposed = []
    for folder in (top, f"{top}/archive", f"{top}/context"):
        if not store.dry_run:
            files.clear_abandoned(folder)
        inside = [f"{folder}/{name}" for name in store.names_in(folder) if ".json" in name]
        for path in [folder, *inside]:
            with contextlib.suppress(OSError):
                mode = os.lstat(path).st_mode
                if mode & 0o077 and not stat.S_ISLNK(mode):
                    exposed.append(store.name_of(path))
                    if not store.dry_run:
                        os.chmod(path, stat.S_IMODE(mode) & 0o700)
    if exposed:
        store.report("permissions", brief_list(exposed), "open to others; 0700 and 0600 are right")
