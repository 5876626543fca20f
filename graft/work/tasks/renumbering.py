"""Work out where each stored task goes when a tasks.md is renumbered, or loses or regains tasks.

Claims, outputs and added dependencies follow the text. While a task is missing from its
tasks.md, they wait under `retired` in the graph's file.
"""

from collections.abc import Container, Iterator
from typing import NamedTuple

from graft.system.text import brief_list
from graft.work.problems import Problem
from graft.work.records import Json, as_strings, replace
from graft.work.tasks import matching
from graft.work.tasks.graph import HELD, Task, added_needs, tasks_in
from graft.work.tasks.matching import Texts
from graft.work.tasks.plans import Plans


class Renumbering(NamedTuple):
    staying: dict[str, Task]  # under their new ids
    returning: dict[str, Task]  # those that were retired, under their new ids
    regained: dict[str, list[str]]  # id -> the returning tasks that it depended on by hand
    retired: Json
    moves: dict[str, str]  # old id -> new id
    gone: set[str]  # the old ids of the tasks that left
    findings: list[Problem]


def follow(tasks: dict[str, Task], retired: Json, planned: Texts, plans: Plans) -> Renumbering:
    """Compare the stored and the retired tasks with the texts that the plans have now."""
    declared = {id: str(task.description) for id, task in tasks.items() if "declared" in task}
    moves = matching.moves(declared, planned)
    taken = set(moves.values()) - moves.keys()  # ids that now mean another task
    displaced = taken & tasks.keys()
    removed = {id for id in declared.keys() - planned.keys() - moves.keys() if _has_left(id, plans)}
    gone = displaced | removed

    leaving = _worth_keeping(tasks, gone)
    waiting = _with_free_keys(retired, leaving)
    waiting |= {key: vars(_relinked(t, moves, taken)) for key, t in tasks_in(waiting).items()}
    remaining = {moves.get(id, id): task for id, task in tasks.items() if id not in gone}
    new = {id: text for id, text in planned.items() if id not in remaining}
    back = _returning(waiting, new, moves)

    # A dependency on an unfinished task that left stays, and is reported as unresolved.
    # One on a task that is back under another id is among those that are regained.
    met = {id for id in removed if tasks[id].status == "completed"}
    stale = {key for key, id in back.items() if key != id and key not in remaining}
    if moves or met or stale:
        cut = taken | met | (stale - moves.keys())
        remaining = {id: _relinked(task, moves, cut) for id, task in remaining.items()}
    returning = {id: Task.of(waiting[key]) for key, id in back.items()}
    regained: dict[str, list[str]] = {}
    for id, task in returning.items():
        for dependent in as_strings(task.needed_by):
            regained.setdefault(dependent, []).append(id)

    findings = [Problem("task-drift", old, f"is now {id}") for old, id in moves.items()]
    findings += [*_departures(displaced, leaving), *_departures(removed, leaving)]
    still_waiting = {key: fields for key, fields in waiting.items() if key not in back}
    return Renumbering(remaining, returning, regained, still_waiting, moves, gone, findings)


def _has_left(id: str, plans: Plans) -> bool:
    """Tell whether a task that its plan lacks is gone. A plan that cannot be read keeps it."""
    change = id.partition("/")[0]
    if change not in plans.homes:
        return True
    return change in plans.checklists and not plans.is_rebasing(plans.homes[change])


def _worth_keeping(tasks: dict[str, Task], gone: set[str]) -> dict[str, Task]:
    """Return those of the tasks that left which hold more than a tasks.md could restore."""
    needed_by: dict[str, list[str]] = {}  # id -> the tasks that depend on it by hand
    for id, task in tasks.items() if gone else ():
        added, held = added_needs(task), task.status in HELD or "held" in task
        if added or held or task.output is not None or "declared" not in task:
            needed_by.setdefault(id, [])
        for need in added:
            needed_by.setdefault(need, []).append(id)
    return {id: replace(tasks[id], needed_by=needed_by[id]) for id in sorted(gone & {*needed_by})}


def _with_free_keys(retired: Json, leaving: dict[str, Task]) -> Json:
    """Add tasks to the retired ones, without replacing one that had the same id."""
    found = dict(retired)
    for key, task in leaving.items():
        while key in found:
            key += "+"
        found[key] = vars(task)
    return found


def _relinked(task: Task, moves: dict[str, str], cut: Container[str]) -> Task:
    """Return the task with new ids in its edges, and without the edges to the old ids in `cut`."""
    edges = {}
    for key in vars(task).keys() & {"depends_on", "declared", "needed_by"}:
        old = as_strings(vars(task)[key])
        if (new := [moves.get(id, id) for id in old if id not in cut]) != old:
            edges[key] = new
    return replace(task, **edges) if edges else task


def _returning(retired: Json, new: Texts, moves: dict[str, str]) -> dict[str, str]:
    """Return the new id of each retired task that is back, by its key in `retired`."""
    texts = {key: str(task.description) for key, task in tasks_in(retired).items()}
    # An id that a renumbered task has just given up says nothing about the task that has it now.
    return matching.pairs(texts, new, reused=moves)


def _departures(gone: set[str], kept: dict[str, Task]) -> Iterator[Problem]:
    for id in sorted(gone & kept.keys()):
        if kept[id].status != "completed":
            detail = "its claim and added edges are set aside until it is back"
            yield Problem("task-drift", id, detail)
    for change in sorted({id.partition("/")[0] for id in gone}):
        labels = sorted(id.partition("/")[2] for id in gone if id.startswith(f"{change}/"))
        detail = f"no longer in an active tasks.md: {brief_list(labels)}"
        yield Problem("task-drift", change, detail)
