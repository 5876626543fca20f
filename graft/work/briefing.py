"""Gather what someone who starts work in a checkout should know, beyond tasks and worktrees."""

import contextlib
import os
import re

from graft.system import times
from graft.work import context
from graft.work.feedback import FeedbackView
from graft.work.records import Json, Record, as_list
from graft.work.repair import Repaired
from graft.work.store import LOG, Store
from graft.work.workflows.actions import Agent
from graft.work.workflows.status import known_status, phase_number
from graft.work.workflows.workflow import RESERVED, Workflow
from graft.work.worktrees import registry

_OWN_FILES = {LOG, "archive", "context", *(f"{name}.json" for name in RESERVED)}


class Briefing(Record):
    changes_here: list[str]
    preferences: list[object]
    decisions: list[Json]  # change, decision
    feedback_here: list[FeedbackView]
    orchestrations: list[Json]  # workflow, agents_total, agents_completed, unfinished
    unrecognised: list[Json]  # file, modified


def gather(store: Store, found: Repaired, unfinished: list[Workflow]) -> Briefing:
    log, changes = found.feedback_log, _changes_here(store, found)
    return Briefing(
        changes_here=changes,
        preferences=_preferences(store),
        decisions=[
            {"change": change, "decision": each}
            for change in changes
            for each in _decisions(store, change)
        ],
        feedback_here=list(map(log.view, filter(log.is_pending_here, log.entries))) if log else [],
        orchestrations=list(filter(None, map(_agent_counts, unfinished))),
        unrecognised=_unrecognised(store, found.workflows),
    )


def _changes_here(store: Store, found: Repaired) -> list[str]:
    """Return this worktree's change, or else the unfinished changes that are worked on here."""
    if found.worktrees and (change := registry.change_here(store)):
        return [change]
    if (graph := found.tasks) is None:
        return []
    unfinished = {id.partition("/")[0] for id, t in graph.tasks.items() if t.status != "completed"}
    here = (change for change, root in graph.roots.items() if root == store.location.checkout)
    return [change for change in here if change in unfinished]


def _preferences(store: Store) -> list[object]:
    with store.reporting_unreadable():
        known = as_list(store.open(context.SHARED).user_preferences.get("discovered"))
        return [each.get("preference", each) if type(each) is dict else each for each in known]
    return []


def _decisions(store: Store, change: str) -> list[object]:
    if (name := change.replace("/", "-")) in context.changes(store):
        with store.reporting_unreadable():
            return store.open(context.file_of(name)).decisions_made
    return []


def _agent_counts(workflow: Workflow) -> Json | None:
    """Count a workflow's agents. A hand-written file may have their list, their counts or both."""
    written = vars(workflow.record)
    agents = Agent.each_in(listed := written.get("agents"))
    if isinstance(listed, dict):
        states = {k: v.get("status") if isinstance(v, dict) else v for k, v in listed.items()}
        agents = [Agent(name=name, status=status) for name, status in states.items()]
    left = [agent for agent in agents if known_status(agent.status) != "completed"]
    total, done = len(agents), len(agents) - len(left)
    if (declared := phase_number(written.get("agents_total")) or 0) > total:
        total, done = declared, max(done, phase_number(written.get("agents_completed")) or 0)
    if not total:
        return None
    return {
        "workflow": workflow.name,
        "agents_total": total,
        "agents_completed": done,
        "unfinished": [{"name": agent.name, "status": agent.status} for agent in left],
    }


def _unrecognised(store: Store, workflows: list[Workflow]) -> list[Json]:
    """List what else lies in the state directory, newest first. graft's own copies are left out."""
    foreign = {each.subject for each in store.findings if each.event == "foreign"}
    known = (_OWN_FILES - foreign) | {each.file for each in workflows}
    found = []
    for name in store.names_in(""):
        if name not in known and not re.search(r"^\.|\.(corrupt|kept)(\.\d+)?$", name):
            with contextlib.suppress(OSError):
                modified = times.stamp(os.lstat(store.path(name)).st_mtime)
                found.append({"file": name, "modified": modified})
    return sorted(found, key=lambda each: each["modified"], reverse=True)
