"""The task graph, brought into line with every tasks.md whenever it is opened."""

from __future__ import annotations

import graphlib
import os
from collections.abc import Iterable
from itertools import pairwise, takewhile

from graft import files, times
from graft.errors import GraftError
from graft.text import some
from graft.work import checklist, local, names, registry
from graft.work.checklist import Checklist
from graft.work.store import Record, Store, Unreadable, strings

GRAPH: tuple[str, Record] = "dependency-graph.json", {"tasks": {}, "execution_order": []}
CURRENT: tuple[str, Record] = (
    "current-task.json",
    {
        "task_id": None,
        "change_name": None,
        "description": None,
        "status": None,
        "assigned_to": None,
        "started_at": None,
        "updated_at": None,
        "context": {},
    },
)
HELD = ("in_progress", "blocked")
_STATUSES = ("pending", "completed", *HELD)
_CLAIM = ("status", "assigned_to", "started_at", "reason")


def new_task(description: str) -> Record:
    return {
        "status": "pending",
        "description": description,
        "depends_on": [],
        "blocks": [],
        "assigned_to": None,
        "worktree": None,
        "output": None,
    }


class Graph:
    """A task from a tasks.md has `declared`: the dependencies that the file gave it."""

    def __init__(self, store: Store) -> None:
        self.store = store
        # Files are written in this order, so a claim that a kill cuts short is undone whole.
        self.current = store.open(*CURRENT)
        self.document = store.open(*GRAPH)
        self.tasks: dict[str, Record] = {
            id: task for id, task in self.document["tasks"].items() if isinstance(task, dict)
        }
        for task in self.tasks.values():
            if (written := task.get("status")) not in _STATUSES:  # as in "In progress"
                word = "_".join(str(written).lower().replace("-", " ").split())
                task.update({"status": word} if word in _STATUSES else {})
        self.roots = _roots(store)
        self.checklists: dict[str, Checklist] = {}
        for change, root in self.roots.items():
            try:
                self.checklists[change] = Checklist(checklist.path_in(root, change))
            except Unreadable as error:
                store.find("unreadable", change, error.cause, mendable=False)
        self._clear_abandoned()
        self._read_blocks()
        self._retire()
        declared = {f"{c}/{label}" for c, each in self.checklists.items() for label in each.items}
        for change in self.checklists:
            self._take_in(change, declared)
        self.settle()

    def needs(self, id: str) -> list[str]:
        return self._needs[id]

    def waiting_for(self, id: str) -> list[str]:
        return [each for each in self._needs[id] if self.tasks[each].get("status") != "completed"]

    def is_ready(self, id: str) -> bool:
        return self.tasks[id].get("status") in ("pending", None, "") and not self.waiting_for(id)

    def view(self, id: str) -> Record:
        task = {key: value for key, value in self.tasks[id].items() if key != "declared"}
        shown = {"status": str(task.get("status") or "pending"), "ready": self.is_ready(id)}
        return {"id": id, **new_task(""), **task, **shown, "change": change_of(id)}

    def resolve(self, id: str) -> str:
        """In a change's worktree, its tasks go by their labels alone."""
        for candidate in (id, f"{registry.change_here(self.store)}/{id}"):
            if candidate in self.tasks:
                return candidate
        raise names.unknown("task", id, self.tasks)

    def put(self, id: str, task: Record) -> None:
        self.tasks[id] = self.document["tasks"][id] = task

    def drop(self, ids: set[str]) -> None:
        """The tasks, and the edges that lead to them."""
        for id in ids:
            del self.tasks[id], self.document["tasks"][id]
        for task in self.tasks.values() if ids else ():
            task["depends_on"] = [
                each for each in strings(task.get("depends_on")) if each not in ids
            ]

    def require_no_cycle(self, id: str, needs: Iterable[str]) -> None:
        try:
            graphlib.TopologicalSorter({**self._needs, id: list(needs)}).prepare()
        except graphlib.CycleError as error:
            cycle = " -> ".join(reversed(error.args[1]))
            self.store.find("cycle-refused", id, cycle)
            raise GraftError(f"that would make a cycle: {cycle}", "Nothing was changed.") from None

    def settle(self) -> None:
        """Derive the rest: the order, `blocks`, the current task and the middle layer."""
        self._needs = {}
        for id, task in self.tasks.items():
            written = strings(task.get("depends_on"))
            self._needs[id] = [each for each in written if each in self.tasks]
            if len(self._needs[id]) < len(written):
                self._unresolved(id, [each for each in written if each not in self.tasks])
        self.waves = self._waves()
        self.order = self.document["execution_order"] = [id for wave in self.waves for id in wave]
        for task in self.tasks.values():
            task["blocks"] = []
        for id, needs in self._needs.items():
            for each in needs:
                self.tasks[each]["blocks"].append(id)
        self._settle_current()
        for change, entry in registry.entries(self.store).items():
            own = change in self.checklists and self.roots[change] != self.store.place.main
            if own and entry.get("status") == "active":
                self.write_local(change)
        main = self.store.place.main
        if main and local.exists(main):
            change = str(local.state(self.store, main)["change"])
            if change in self.checklists and self.roots[change] == main:
                self.write_local(change)

    def write_local(self, change: str) -> None:
        tasks = {label: self.tasks[f"{change}/{label}"] for label in self.checklists[change].items}
        ids = {f"{change}/{label}": task for label, task in tasks.items()}
        running = [id for id, task in ids.items() if task.get("status") == "in_progress"]
        current = self.current["task_id"]
        wanted = {
            "change": change,
            "tasks_completed": [id for id, task in ids.items() if task["status"] == "completed"],
            "tasks_remaining": [id for id, task in ids.items() if task["status"] != "completed"],
            "current_task": current if current in running else next(iter(running), None),
            "claims": {
                id: {key: task[key] for key in _CLAIM if task.get(key)}
                for id, task in ids.items()
                if task["status"] in HELD
            },
        }
        state = local.state(self.store, self.roots[change])
        if any(state.get(key) != value for key, value in wanted.items()):
            state.update(wanted, last_activity=times.stamp())

    def _unresolved(self, id: str, needs: list[str]) -> None:
        if self.tasks[id].get("status") != "completed":
            detail = f"depends on {', '.join(needs)}, which names no task and is not waited for"
            self.store.find("unresolved", id, detail, mendable=False)

    def _waves(self) -> list[list[str]]:
        """The tasks of one wave need only those of earlier ones. A cycle loses its last edge."""
        position = {id: at for at, id in enumerate(self.tasks)}
        try:
            (sorter := graphlib.TopologicalSorter(self._needs)).prepare()
        except graphlib.CycleError:
            self._break_cycles(position)
            (sorter := graphlib.TopologicalSorter(self._needs)).prepare()
        waves = []
        while wave := sorter.get_ready():
            waves.append(sorted(wave, key=position.__getitem__))
            sorter.done(*wave)
        return waves

    def _break_cycles(self, position: dict[str, int]) -> None:
        """All in one walk: the earliest task of each cycle stops waiting for the next."""
        clear: set[str] = set()
        for start in self.tasks:
            path = {start: iter(self._needs[start])}
            while path:
                need = next(path[next(reversed(path))], None)
                if need is None:
                    clear.add(path.popitem()[0])
                elif need in path:
                    cycle = [need, *[*takewhile(need.__ne__, reversed(path))][::-1], need]
                    id, lost = min(pairwise(cycle), key=lambda edge: position[edge[0]])
                    detail = f"{' -> '.join(cycle)}; its need of {lost} is not honoured"
                    self.store.find("cycle", id, detail, mendable=False)
                    self._needs[id] = [each for each in self._needs[id] if each != lost]
                    while path.popitem()[0] != id:
                        pass
                    path[id] = iter(self._needs[id])
                elif need not in clear:
                    path[need] = iter(self._needs[need])

    def _clear_abandoned(self) -> None:
        """A half-written file that a kill left in a checkout would be committed with the rest."""
        written = [f"{root}/{local.FILE}" for root in set(self.roots.values())]
        written += (each.path for each in self.checklists.values())
        for path in () if self.store.dry else written:
            files.clear_abandoned(os.path.dirname(path))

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
                    self.tasks[each].setdefault("depends_on", []).append(id)
                elif id not in needs.get(each, ()):
                    detail = f"no longer blocks {each}: only depends_on decides that"
                    self.store.find("task-drift", id, detail)

    def _retire(self) -> None:
        """Tasks that left their tasks.md. What only graft knew waits, in case they come back."""
        gone = set()
        for id, task in self.tasks.items():
            change, _, label = id.partition("/")
            source = self.checklists.get(change)
            if "declared" in task and (
                label not in source.items if source else change not in self.roots
            ):
                gone.add(id)
                added = task.get("depends_on") != task["declared"] or task.get("output") is not None
                if added or task.get("status") in HELD:
                    self.document["retired"] = {**self._retired(), id: dict(task)}
        for change in sorted({id.partition("/")[0] for id in gone}):
            labels = sorted(id.partition("/")[2] for id in gone if id.startswith(f"{change}/"))
            self.store.find(
                "task-drift", change, f"no longer in an active tasks.md: {some(labels)}"
            )
        unfinished = {id for id in gone if self.tasks[id].get("status") != "completed"}
        self.drop(gone - unfinished)
        for id in unfinished:  # the edges that lead to them stay
            del self.tasks[id], self.document["tasks"][id]

    def _retired(self) -> Record:
        retired = self.document.get("retired")
        return retired if isinstance(retired, dict) else {}

    def _take_in(self, change: str, declared_ids: set[str]) -> None:
        source, root = self.checklists[change], self.roots[change]
        for label, item in source.items.items():
            id = f"{change}/{label}"
            if (task := self.tasks.get(id)) is None:
                self.put(id, task := self._restored(id, root))
                task["status"] = "completed" if item.done else task["status"]
            if item.done != (task.get("status") == "completed"):
                detail = "ticked in tasks.md, so completed" if item.done else "open in tasks.md"
                self.store.find("task-drift", id, detail)
                task["status"] = "completed" if item.done else "pending"
                task["assigned_to"] = task.get("assigned_to") if item.done else None
            labels, others = source.dependencies(item) if item.needs else ([], [])
            declared = [f"{change}/{each}" for each in labels if each != label]
            declared += (each for each in others if each in declared_ids or each in self.tasks)
            if others and (unknown := set(others).difference(declared)):
                self._unresolved(id, [each for each in others if each in unknown])
            before = set(strings(task.get("declared")))
            added = [each for each in strings(task.get("depends_on")) if each not in before]
            task.update(
                status=task.get("status") or "pending",
                description=item.description,
                depends_on=list(dict.fromkeys(declared + added)),
                worktree=None if root == self.store.place.main else root,
                declared=list(dict.fromkeys(declared)),
            )

    def _restored(self, id: str, root: str) -> Record:
        """A task that the graph lacks, with any claim that another file remembers."""
        task = new_task("")
        state = local.state(self.store, root) if local.exists(root) else {}
        claims = state.get("claims")
        if state.get("current_task") == id or (
            state.get("change") == change_of(id)
            and state.get("current_task") == id.partition("/")[2]
        ):
            task["status"] = "in_progress"
        if self.current["task_id"] == id:
            task.update({key: self.current.get(key) for key in _CLAIM if self.current.get(key)})
        for remembered in (claims, self._retired()):
            if isinstance(remembered, dict) and isinstance(remembered.get(id), dict):
                task.update(remembered[id])
        self._retired().pop(id, None)
        if task["status"] not in HELD:
            task.update(status="pending", assigned_to=None)
        return task

    def _settle_current(self) -> None:
        id = self.current["task_id"]
        if not isinstance(id, str) or (task := self.tasks.get(id)) is None:
            return  # idle, or someone's own entry
        if task.get("status") in HELD:
            now = {"status": task["status"], "assigned_to": task.get("assigned_to")}
        else:
            now = {"status": task.get("status"), "task_id": None}
        if any(self.current.get(key) != value for key, value in now.items()):
            self.current.update(now, updated_at=times.stamp())


def change_of(id: str) -> str | None:
    return id.partition("/")[0] if "/" in id else None


def _roots(store: Store) -> dict[str, str]:
    """Change -> the checkout whose copy of its tasks.md counts."""
    main = store.place.main
    worktrees = registry.live(store)
    roots = dict.fromkeys(checklist.changes_in(main), main) if main else {}
    archived = checklist.archived_in(main) if main else set()
    for change, root in worktrees.items():
        if os.path.isfile(checklist.path_in(root, change)):
            roots[change] = root
        elif change in roots and change in checklist.archived_in(root):
            del roots[change]
            archived.add(change)
    for root in worktrees.values():
        for name in files.names_in(f"{root}/{checklist.CHANGES}"):
            new = name not in roots and name not in archived and name != "archive"
            if new and os.path.isfile(checklist.path_in(root, name)):
                roots[name] = root
    return dict(sorted(roots.items()))
