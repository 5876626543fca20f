"""Bring the task graph into line with every tasks.md, and with what was written by hand.

A task from a tasks.md has `declared`: the dependencies that the file gave it.
"""

import functools
import os
from collections import Counter

from graft import files
from graft.git import checkouts
from graft.text import some
from graft.work import checklist, local, sources
from graft.work.checklist import Checklist, Item
from graft.work.graph import CLAIM, HELD, STATUSES, Graph, change_of, new_task
from graft.work.store import Record, Store, Unreadable, strings

_SYNONYMS = {"done": "completed", "complete": "completed", "finished": "completed"}


def open_graph(store: Store) -> Graph:
    graph = Graph(store, sources.roots(store))
    _Intake(graph).run()
    graph.settle()
    return graph


class _Intake:
    def __init__(self, graph: Graph) -> None:
        self.graph, self.store, self.tasks = graph, graph.store, graph.tasks
        # In the middle of a rebase, a tasks.md is as it was some commits ago.
        self.is_rebasing = functools.cache(lambda root: checkouts.operation(root) == "rebase")

    def run(self) -> None:
        graph = self.graph
        for change, root in graph.roots.items():
            try:
                graph.checklists[change] = Checklist(checklist.path_in(root, change))
            except Unreadable as error:
                self.store.find("unreadable", change, error.cause, mendable=False)
        self._clear_abandoned()
        self._read_statuses()
        self._read_blocks()
        items = {
            change: {f"{change}/{label}": item for label, item in source.items.items()}
            for change, source in graph.checklists.items()
        }
        declared = {id: item for each in items.values() for id, item in each.items()}
        self._follow_renumbering(declared)
        self._retire(declared)
        missing = [id for id in declared if id not in self.tasks]
        returned = {id: self._restore(id, declared[id]) for id in missing}
        for id, item in declared.items():
            self._take_box(id, item)
            self._take_text(id, item)
        for id, dependents in returned.items():
            for each in filter(self.tasks.__contains__, dependents):
                graph.add_needs(each, [id])
        graph.arrange([list(each) for each in items.values()])
        self._read_current()

    def _root(self, id: str) -> str:
        return self.graph.roots[id.partition("/")[0]]

    def _clear_abandoned(self) -> None:
        """A half-written file that a kill left in a checkout would be committed with the rest."""
        written = [f"{root}/{local.FILE}" for root in set(self.graph.roots.values())]
        written += (each.path for each in self.graph.checklists.values())
        for path in () if self.store.dry else written:
            files.clear_abandoned(os.path.dirname(path))

    def _read_statuses(self) -> None:
        for task in self.tasks.values():
            if (written := task.get("status")) not in STATUSES:  # as in "In progress"
                word = "_".join(str(written).lower().replace("-", " ").split())
                if (status := _SYNONYMS.get(word, word)) in STATUSES:
                    task["status"] = status

    def _read_blocks(self) -> None:
        """`blocks` is derived, so an edge written only there is taken over or else logged."""
        needs = {
            id: set(strings(task["depends_on"]))
            for id, task in self.tasks.items()
            if "depends_on" in task
        }
        for id, task in self.tasks.items():
            for each in strings(task["blocks"]) if task.get("blocks") else ():
                if each in self.tasks and each not in needs:
                    self.graph.add_needs(each, [id])
                elif id not in needs.get(each, ()):
                    detail = f"no longer blocks {each}: only depends_on decides that"
                    self.store.find("task-drift", id, detail)

    def _read_current(self) -> None:
        """A claim that only current-task.json has: written by hand, or cut short by a kill."""
        current, id = self.graph.current, self.graph.current["task_id"]
        task = self.tasks.get(id) if isinstance(id, str) else None
        if task is None or task.get("status") != "pending" or current["status"] not in HELD:
            return
        if not task.get("started_at") or task["started_at"] != current["started_at"]:
            task.update(_claim_in(current))
            self.store.find("task-drift", id, f"{task['status']} in current-task.json")

    def _follow_renumbering(self, declared: dict[str, Item]) -> None:
        """Claims, outputs and added edges go with a task's text when that takes another label."""
        before = {
            id: _gist(id, str(task.get("description")))
            for id, task in self.tasks.items()
            if "declared" in task
            and (id not in declared or declared[id].description != task.get("description"))
        }
        if not before:
            return
        now = {
            id: _gist(id, item.description)
            for id, item in declared.items()
            if id in before or id not in self.tasks
        }
        uses, labelled = Counter([*before.values(), *now.values()]), {v: k for k, v in now.items()}
        moves = {
            old: new
            for old, gist in before.items()
            if uses[gist] == 2 and (new := labelled.get(gist, old)) != old
        }
        for old, new in moves.items():
            self.store.find("task-drift", old, f"is now {new}")
        displaced = {id for id in moves.values() if id in self.tasks and id not in moves}
        self._set_aside(displaced)
        self.graph.drop_edges(displaced)
        self.graph.rename(moves)
        for id in moves:  # what other files remember under these ids is not the newcomers'
            if id in declared and id not in self.tasks:
                status = "completed" if declared[id].done else "pending"
                self.graph.put(id, new_task("") | {"status": status})

    def _retire(self, declared: dict[str, Item]) -> None:
        """Tasks that left their tasks.md. One that cannot be read keeps them."""
        gone = set()
        for id in self.tasks.keys() - declared.keys():
            change = id.partition("/")[0]
            if "declared" in self.tasks[id] and (
                change not in self.graph.roots
                or (change in self.graph.checklists and not self.is_rebasing(self._root(id)))
            ):
                gone.add(id)
        self._set_aside(gone)

    def _set_aside(self, gone: set[str]) -> None:
        """What only graft knew of them waits under `retired`, in case they come back."""
        if not gone:
            return
        dependents: dict[str, list[str]] = {}
        for id, task in self.tasks.items():
            for need in _added_needs(task):
                dependents.setdefault(need, []).append(id)
        for id in sorted(gone):
            task = self.tasks[id]
            known = _added_needs(task) or id in dependents or task.get("output") is not None
            if known or task.get("status") in HELD:
                kept = task | {"needed_by": dependents.get(id, [])}
                self.graph.document["retired"] = {**self._retired(), id: kept}
        for change in sorted({id.partition("/")[0] for id in gone}):
            labels = sorted(id.partition("/")[2] for id in gone if id.startswith(f"{change}/"))
            detail = f"no longer in an active tasks.md: {some(labels)}"
            self.store.find("task-drift", change, detail)
        # An edge to an unfinished one stays, and is reported.
        self.graph.drop_edges({id for id in gone if self.tasks[id].get("status") == "completed"})
        self.graph.drop(gone)

    def _retired(self) -> Record:
        retired = self.graph.document.get("retired")
        return retired if isinstance(retired, dict) else {}

    def _restore(self, id: str, item: Item) -> list[str]:
        """Add a task with all that another file remembers. Returns those that waited for it."""
        task, root = new_task(""), self._root(id)
        state = local.state(self.store, root) if local.exists(root) else {}
        if state.get("current_task") == id or (
            state.get("change") == change_of(id) and state.get("current_task") == item.label
        ):
            task["status"] = "in_progress"
        if self.graph.current["task_id"] == id:
            task.update(_claim_in(self.graph.current))
        for remembered in (state.get("claims"), self._retired()):
            if isinstance(remembered, dict) and isinstance(remembered.get(id), dict):
                task.update(remembered[id])
        self._retired().pop(id, None)
        if task["status"] not in HELD:
            task.update(status="pending", assigned_to=None)
        if item.done:
            task["status"] = "completed"
        self.graph.put(id, task)
        return strings(task.pop("needed_by", None))

    def _take_box(self, id: str, item: Item) -> None:
        """A tick may be another branch's, so `held` remembers the claim or block that it ends."""
        task = self.tasks[id]
        status = task["status"] = task.get("status") or "pending"
        if item.done and status != "completed":
            self.store.find("task-drift", id, "ticked in tasks.md, so completed")
            task.update({"held": status} if status in HELD else {}, status="completed")
        elif status == "completed" and not item.done and not self.is_rebasing(self._root(id)):
            self.store.find("task-drift", id, "open in tasks.md")
            task["status"] = task.pop("held", "pending")
            if task["status"] not in HELD:
                task.update(status="pending", assigned_to=None)

    def _take_text(self, id: str, item: Item) -> None:
        task, change, root = self.tasks[id], id.partition("/")[0], self._root(id)
        source = self.graph.checklists[change]
        labels, others = source.dependencies(item) if item.needs else ([], [])
        declared = [f"{change}/{each}" for each in labels if each != item.label]
        declared += (each for each in others if each in self.tasks)
        if unknown := [each for each in others if each not in self.tasks]:
            self.graph.report_unresolved(id, unknown)
        task.update(
            description=item.description,
            depends_on=list(dict.fromkeys(declared + _added_needs(task))),
            worktree=None if root == self.store.place.main else root,
            declared=list(dict.fromkeys(declared)),
        )


def _added_needs(task: Record) -> list[str]:
    if task.get("depends_on") == task.get("declared"):
        return []
    declared = set(strings(task.get("declared")))
    return [each for each in strings(task.get("depends_on")) if each not in declared]


def _claim_in(record: Record) -> Record:
    return {key: record[key] for key in CLAIM if record.get(key)}


def _gist(id: str, description: str) -> tuple[str | None, str]:
    return change_of(id), checklist.without_needs(description)
