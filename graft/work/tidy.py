"""Archive and delete old work state. Every age is in seconds."""

import time

from graft.system import times
from graft.work.records import Record
from graft.work.repair import Repaired, logged_at, repair
from graft.work.store import LOG, Store
from graft.work.workflows import actions, workflow
from graft.work.worktrees.merge_status import GitHubAnswers
from graft.work.worktrees.registry import WorktreeView


class Tidied(Record):
    archived: list[str]
    deleted: list[str]
    pruned_feedback: list[str]
    pruned_log_lines: int
    worktrees: list[WorktreeView]  # those that ended long ago; they are only listed
    dry_run: bool = False


def tidy(store: Store, idle: float, archived: float, settled: float, ended: float) -> Tidied:
    found, now, done = repair(store, GitHubAnswers({}, {})), time.time(), Tidied.empty()
    for each in workflow.load_all(store, archived=True):
        match = workflow.ARCHIVED.fullmatch(each.file)
        since = times.moment(match[2].replace("-", "T")) if match else None
        if since is not None and now - since > archived:
            store.remove(each.file)
            done.deleted.append(each.file)
    for each in found.workflows:
        if now - each.updated > idle:
            actions.archive(store, each)
            done.archived.append(each.name)
    done.pruned_feedback, done.pruned_log_lines = prune(store, found, settled)
    for change, entry in found.worktrees.items():
        since = times.moment(entry.ended or entry.lastActivity) or now
        if entry.status in ("merged", "abandoned") and now - since >= ended:
            done.worktrees.append(WorktreeView(change=change, status=entry.status, path=entry.path))
    return done


def prune(store: Store, found: Repaired, age: float) -> tuple[list[str], int]:
    """Delete old settled feedback and old log lines. Return the ids, and the number of lines."""
    before, dropped = time.time() - age, 0
    ids = found.feedback_log.prune(before) if found.feedback_log else []
    with store.reporting_unreadable():
        lines = store.log_lines()
        recent = [line for line in lines if (logged_at(line) or before) >= before]
        if dropped := len(lines) - len(recent):
            store.write_bytes(LOG, b"".join(line + b"\n" for line in recent))
    return ids, dropped
