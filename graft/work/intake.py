"""Bring the task graph into line with every tasks.md, and with what was written by hand.

A task from a tasks.md has `declared`: the dependencies that the file gave it.
"""

import functools
import os

from graft.git import checkouts
from graft.system import files
from graft.work import checklist, local, renumbering, retirement, sources
from graft.work.checklist import Checklist, Item
from graft.work.graph import CLAIM, HELD, STATUSES, Graph, added_needs, change_of, new_task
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
        missing = {id: item.description for id, item in declared.items() if id not in self.tasks}
        returning = retirement.returning(graph, missing)
        for id in missing:
            graph.put(id, self._restored(id, declared[id], returning.get(id, {})))
        for id, item in declared.items():
            self._take_box(id, item)
            self._take_text(id, item)
        for id in returning:
            dependents = strings(self.tasks[id].pop("needed_by", None))
            for dependent in filter(self.tasks.__contains__, dependents):
                graph.add_needs(dependent, [id])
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
        if not task or task.get("status") != "pending" or current["status"] not in HELD:
            return
        # Without `current` in the graph, only the time tells a claim that was freed by hand.
        same_start = task.get("started_at") and task["started_at"] == current["started_at"]
        if id != self.graph.document.get("current", id if same_start else None):
            task.update(_claim_in(current))
            self.store.find("task-drift", id, f"{task['status']} in current-task.json")

    def _follow_renumbering(self, declared: dict[str, Item]) -> None:
        """Claims, outputs and added edges go with a task's text when that takes another label."""
        now = {id: item.description for id, item in declared.items()}
        before = {id: str(t.get("description")) for id, t in self.tasks.items() if "declared" in t}
        edited = {change_of(id) for id, _ in before.items() - now.items()}
        before, now = (
            {id: text for id, text in texts.items() if change_of(id) in edited} if edited else {}
            for texts in (before, now)
        )
        if not (moves := renumbering.moves(before, now)):
            return
        for old, new in moves.items():
            self.store.find("task-drift", old, f"is now {new}")
        displaced = set(moves.values()) - moves.keys()
        retirement.set_aside(self.graph, displaced & self.tasks.keys())
        self.graph.drop_edges(displaced)
        self.graph.rename(moves)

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
        retirement.set_aside(self.graph, gone)

    def _restored(self, id: str, item: Item, retired: Record) -> Record:
        """A task that the graph lacks, with any claim that another file remembers."""
        task, root = new_task(""), self._root(id)
        if id not in self.graph.renamed:  # or else those files speak of its predecessor
            state = local.state(self.store, root) if local.exists(root) else {}
            if state.get("current_task") == id or (
                state.get("change") == change_of(id) and state.get("current_task") == item.label
            ):
                task["status"] = "in_progress"
            if self.graph.current["task_id"] == id:
                task.update(_claim_in(self.graph.current))
            if isinstance(claims := state.get("claims"), dict) and isinstance(claims.get(id), dict):
                task.update(claims[id])
        task.update(retired)
        if task["status"] not in HELD and "held" not in task:
            task.update(status="pending", assigned_to=None)
        if item.done:
            task["status"] = "completed"
        return task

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
        if "declared" not in task and task.get("description") not in (None, "", item.description):
            detail = f"is now the task of that label in tasks.md, and was: {task['description']}"
            self.store.find("task-drift", id, detail)
        task.update(
            description=item.description,
            depends_on=list(dict.fromkeys(declared + added_needs(task))),
            worktree=None if root == self.store.place.main else root,
            declared=list(dict.fromkeys(declared)),
        )


def _claim_in(record: Record) -> Record:
    return {key: record[key] for key in CLAIM if record.get(key)}
