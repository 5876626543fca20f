"""What can be done to a task."""

from collections.abc import Sequence
from typing import Any

from graft.errors import AnswerIsNo, GraftError
from graft.system import times
from graft.system.text import brief_list
from graft.work import checklist, registry
from graft.work.graph import Graph, change_of, new_task
from graft.work.store import records, strings


def add(graph: Graph, id: str, description: str, after: Sequence[str]) -> None:
    if not id.isprintable() or id.split() != [id] or {"", ".", ".."} & set(id.split("/")):
        raise GraftError(f"'{id}' cannot be a task's id", "Use one word, or CHANGE/WORD.")
    if id in graph.document["tasks"]:
        raise GraftError(f"the task '{id}' already exists")
    needs = [each if each == id else graph.resolve(each) for each in after]
    graph.require_no_cycle(id, needs)
    graph.put(id, new_task(description) | {"depends_on": list(dict.fromkeys(needs))})
    graph.settle()


def depend(graph: Graph, id: str, after: Sequence[str]) -> None:
    new = [graph.resolve(each) for each in after]
    graph.require_no_cycle(id, graph.needs(id) + new)
    graph.add_needs(id, new)
    graph.settle()


def undepend(graph: Graph, id: str, after: Sequence[str]) -> None:
    """An edge may lead to a task that is no more."""
    task = graph.tasks[id]
    needs = strings(task.get("depends_on"))
    dropped = [each if each in needs else graph.resolve(each) for each in after]
    for each in dropped:
        if each not in needs:
            raise GraftError(f"'{id}' does not depend on '{each}'")
        if each in strings(task.get("declared")):
            raise GraftError(f"that dependency of '{id}' comes from tasks.md", _edit(graph, id))
    task["depends_on"] = [each for each in needs if each not in dropped]
    for gone in records([graph.retired.get(each) for each in dropped]):
        gone["needed_by"] = [each for each in strings(gone.get("needed_by")) if each != id]
    graph.settle()


def ready(graph: Graph, change: str | None = None) -> list[str]:
    """In the order of their files, those of the caller's own change first."""
    own = registry.change_here(graph.store)
    found = (id for id in graph.tasks if change in (None, change_of(id)) and graph.is_ready(id))
    return sorted(found, key=lambda id: own is None or change_of(id) != own)


def start(graph: Graph, id: str, by: str | None, user: str, force: bool = False) -> None:
    """Only a claimant who gives a name can repeat a claim: two nameless ones may be different."""
    task = graph.tasks[id]
    status, holder = task.get("status"), task.get("assigned_to")
    _require_open(graph, id)
    if status == "in_progress" and not force and (by is None or by != holder):
        raise GraftError(
            f"the task '{id}' is already claimed by {holder or 'someone'}",
            f"Take it over with --force, or free it with `graft task reopen {id}`.",
        )
    if (waiting := graph.waiting_for(id)) and not force:
        raise AnswerIsNo(
            f"'{id}' is not ready: it waits for {brief_list(waiting)}", "--force starts it anyway."
        )
    now = times.stamp()
    task.pop("reason", None)
    task.update(status="in_progress", assigned_to=by or user, started_at=now)
    if graph.current["task_id"] != id:
        graph.current["context"] = {}
    graph.current.update(
        task_id=id,
        change_name=change_of(id),
        description=task.get("description"),
        started_at=now,
        updated_at=now,
    )
    _settle(graph, id)


def done(graph: Graph, id: str, output: Any) -> None:
    _tick(graph, id, True)
    task = graph.tasks[id]
    task.pop("reason", None)
    task.update({"status": "completed"} | ({} if output is None else {"output": output}))
    _settle(graph, id)


def block(graph: Graph, id: str, reason: str | None) -> None:
    _require_open(graph, id)
    graph.tasks[id].update(status="blocked", reason=reason)
    _settle(graph, id)


def reopen(graph: Graph, id: str) -> None:
    _tick(graph, id, False)
    task = graph.tasks[id]
    task.pop("reason", None)
    task.update(status="pending", assigned_to=None)
    _settle(graph, id)


def remove(graph: Graph, id: str) -> None:
    if "declared" in graph.tasks[id]:
        raise GraftError(f"the task '{id}' comes from tasks.md", _edit(graph, id))
    graph.drop_edges({id})
    graph.drop({id})
    graph.settle()


def _edit(graph: Graph, id: str) -> str:
    change = id.partition("/")[0]
    return f"Take it out of {checklist.path_in(graph.roots[change], change)}."


def _require_open(graph: Graph, id: str) -> None:
    if graph.tasks[id].get("status") == "completed":
        remedy = f"Undo that with `graft task reopen {id}`."
        raise GraftError(f"the task '{id}' is completed", remedy)


def _tick(graph: Graph, id: str, done: bool) -> None:
    """tasks.md goes first: after a kill, the other layers follow it."""
    if "declared" not in graph.tasks[id]:
        return
    change, _, label = id.partition("/")
    if change not in graph.checklists:
        raise GraftError(f"the tasks.md of '{change}' cannot be read, so its box stays as it is")
    if label not in graph.checklists[change].items:
        raise GraftError(f"the tasks.md of '{change}' lacks '{label}'", "Finish the rebase first.")
    graph.tasks[id].pop("held", None)
    graph.checklists[change].tick(label, done)


def _settle(graph: Graph, id: str) -> None:
    graph.settle()
    if (change := id.partition("/")[0]) in graph.checklists:
        graph.write_local(change)
    if entry := registry.entries(graph.store).get(change):
        entry["lastActivity"] = times.stamp()
