"""Add, claim, complete, block, reopen and remove tasks."""

import os
from collections.abc import Sequence
from typing import Any

from graft.errors import AnswerIsNo, GraftError
from graft.system import times
from graft.system.text import brief_list
from graft.work.records import as_strings
from graft.work.tasks import checklist, claims, other_tools, recording, ticking
from graft.work.tasks.graph import HELD, Graph, Task, change_of, new_task
from graft.work.worktrees import registry


def add(graph: Graph, id: str, description: str, after: Sequence[str]) -> None:
    if not id.isprintable() or id.split() != [id] or {"", ".", ".."} & set(id.split("/")):
        raise GraftError(f"'{id}' cannot be a task's id", "Use one word, or CHANGE/WORD.")
    if id in graph.file.tasks:
        raise GraftError(f"the task '{id}' already exists")
    needs = [each if each == id else graph.resolve(each) for each in after]
    graph.require_no_cycle(id, needs)
    graph.put(id, new_task(description))
    graph.add_needs(id, needs)
    graph.refresh()


def depend(graph: Graph, id: str, after: Sequence[str]) -> None:
    new = [graph.resolve(each) for each in after]
    graph.require_no_cycle(id, graph.needs[id] + new)
    graph.add_needs(id, new)
    graph.refresh()


def undepend(graph: Graph, id: str, after: Sequence[str]) -> None:
    """Remove dependencies that were added by hand, even on tasks that no longer exist."""
    task = graph.tasks[id]
    needs = as_strings(task.depends_on)
    dropped = [each if each in needs else graph.resolve(each) for each in after]
    for each in dropped:
        if each not in needs:
            raise GraftError(f"'{id}' does not depend on '{each}'")
        if each in as_strings(task.declared):
            raise GraftError(f"that dependency of '{id}' comes from tasks.md", _remedy(graph, id))
    task.depends_on = [each for each in needs if each not in dropped]
    for gone in Task.each_in([graph.retired.get(each) for each in dropped]):
        gone.needed_by = [each for each in as_strings(gone.needed_by) if each != id]
    graph.refresh()


def ready(graph: Graph, change: str | None = None) -> list[str]:
    """Return the ready tasks in the order of their files, those of the caller's change first."""
    own = registry.change_here(graph.store)
    found = (id for id in graph.tasks if change in (None, change_of(id)) and graph.is_ready(id))
    return sorted(found, key=lambda id: own is None or change_of(id) != own)


def start(
    graph: Graph, id: str, by: str | None, force: bool = False, lease: float | None = None
) -> None:
    """Claim a task. Repeating a claim needs `by`, since two agents may run as the same user."""
    task, current = graph.tasks[id], graph.current
    _require_open(graph, id)
    repeated = by is not None and by == task.assigned_to
    if task.status == "in_progress" and not force and not repeated:
        cause = f"the task '{id}' is already claimed by {claims.describe(task)}"
        remedy = f"Take it over with --force, or free it with `graft task reopen {id}`."
        raise GraftError(cause, remedy)
    if (waiting := graph.waiting_for(id)) and not force:
        cause = f"'{id}' is not ready: it waits for {brief_list(waiting)}"
        raise AnswerIsNo(cause, "--force starts it anyway.")
    del task.reason
    claims.record_takeover(graph, id, by := by or claims.default_holder(), repeated)
    task.claimed_in = graph.store.location.checkout
    task.status, task.assigned_to, task.started_at = "in_progress", by, times.stamp()
    claims.set_lease(task, lease)
    if current.task_id != id:
        other_tools.keep_current_task(graph)
        current.context = {}
    current.task_id, current.change_name, current.description = id, change_of(id), task.description
    current.started_at = current.updated_at = task.started_at
    _record_activity(graph, id)


def renew(graph: Graph, id: str, by: str | None, lease: float | None) -> None:
    """Start a claim's lease again, by default with the same length."""
    claims.require_renewable(graph, id, by)
    claims.extend(graph.tasks[id], lease)
    _record_activity(graph, id)


def done(graph: Graph, id: str, output: Any, by: str | None = None) -> None:
    claims.require_not_anothers(graph, id, by)
    before = graph.tasks[id]
    if by and before.status == "completed" and before.assigned_to not in (None, "", by):
        detail = f"{before.assigned_to} completed it first, and its output stays as it is"
        graph.store.report("done-twice", id, detail)
        by = output = None
    task = _set_done(graph, id, True)
    task.assigned_to = by or task.assigned_to
    if output is not None:
        task.output = output
    _record_activity(graph, id)


def block(graph: Graph, id: str, reason: str | None) -> None:
    _require_open(graph, id)
    graph.tasks[id].status, graph.tasks[id].reason = "blocked", reason
    _record_activity(graph, id)


def reopen(graph: Graph, id: str) -> None:
    _set_done(graph, id, False).assigned_to = None
    _record_activity(graph, id)


def remove(graph: Graph, id: str) -> None:
    if "declared" in graph.tasks[id]:
        raise GraftError(f"the task '{id}' comes from tasks.md", _remedy(graph, id))
    graph.drop_edges({id})
    graph.drop({id})
    graph.refresh()


def _remedy(graph: Graph, id: str) -> str:
    change, _, label = id.partition("/")
    folder = f"{change}/{os.path.dirname(label)}".rstrip("/")
    return f"Take it out of {checklist.path_in(graph.roots[change], folder)}."


def _require_open(graph: Graph, id: str) -> None:
    if graph.tasks[id].status == "completed":
        remedy = f"Undo that with `graft task reopen {id}`."
        raise GraftError(f"the task '{id}' is completed", remedy)


def _set_done(graph: Graph, id: str, done: bool) -> Task:
    """Complete or reopen a task. Its box is written first, so after a kill the rest follows."""
    task, (change, _, label) = graph.tasks[id], id.partition("/")
    if "declared" not in task or (not done and task.status in HELD):
        graph.store.require_saving()  # no box changes, so nothing else would show it
    if "declared" in task:
        source = f"the tasks.md of '{change}'"
        if change not in graph.checklists:
            raise GraftError(f"{source} cannot be read, so its box stays as it is")
        if label not in graph.checklists[change].items:
            raise GraftError(f"{source} lacks '{label}'", "Finish the rebase first.")
        del task.held
        ticking.set_box(graph, id, done)
    del task.reason, task.claimed_in
    task.status = "completed" if done else "pending"
    return task


def _record_activity(graph: Graph, id: str) -> None:
    claims.drop_leftovers(graph.tasks[id])
    graph.refresh()
    if (change := id.partition("/")[0]) in graph.checklists:
        recording.record(graph, id)
    if (entry := registry.entries(graph.store).get(change)) and vars(entry):
        entry.lastActivity = times.stamp()
