"""The task graph, and the files that are derived from it. `intake.open_graph` gives one."""

import graphlib
from collections.abc import Iterable

from graft.errors import GraftError
from graft.git import checkouts
from graft.system import times
from graft.work import local, names, order, registry
from graft.work.checklist import Checklist
from graft.work.store import Record, Store, records, strings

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
STATUSES = ("pending", "completed", *HELD)
CLAIM = ("status", "assigned_to", "started_at", "reason")
_BOOKKEEPING = ("declared", "held")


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
    def __init__(self, store: Store, roots: dict[str, str]) -> None:
        """`roots` has, for each change, the checkout whose copy of its tasks.md counts."""
        self.store, self.roots = store, roots
        self.checklists: dict[str, Checklist] = {}
        self.renamed: dict[str, str] = {}  # since the graph was opened
        # Files are written in this order, so the next command completes a claim that is cut short.
        self.current = store.open(*CURRENT)
        self.document = store.open(*GRAPH)
        self.tasks: dict[str, Record] = {
            id: task for id, task in self.document["tasks"].items() if isinstance(task, dict)
        }

    @property
    def retired(self) -> Record:
        """What was known of tasks that left their tasks.md."""
        retired = self.document.get("retired")
        return retired if isinstance(retired, dict) else {}

    def needs(self, id: str) -> list[str]:
        return self._needs[id]

    def waiting_for(self, id: str) -> list[str]:
        return [each for each in self._needs[id] if self.tasks[each].get("status") != "completed"]

    def is_ready(self, id: str) -> bool:
        return self.tasks[id].get("status") in ("pending", None, "") and not self.waiting_for(id)

    def view(self, id: str) -> Record:
        task = {key: value for key, value in self.tasks[id].items() if key not in _BOOKKEEPING}
        shown = {"status": str(task.get("status") or "pending"), "ready": self.is_ready(id)}
        return {"id": id, **new_task(""), **task, **shown, "change": change_of(id)}

    def resolve(self, id: str) -> str:
        """In a change's worktree, its tasks go by their labels alone."""
        for candidate in (id, f"{registry.change_here(self.store)}/{id}"):
            if (moved := self.renamed.get(candidate)) and self.tasks[moved].get("status") in HELD:
                self.store.commit()
                remedy = "Nothing else was changed. Ask again with the id that you mean."
                raise GraftError(f"the task that was '{candidate}' is now '{moved}'", remedy)
            if candidate in self.tasks:
                return candidate
        raise names.unknown("task", id, self.tasks)

    def put(self, id: str, task: Record) -> None:
        self.tasks[id] = self.document["tasks"][id] = task

    def add_needs(self, id: str, needs: Iterable[str]) -> None:
        task = self.tasks[id]
        task["depends_on"] = list(dict.fromkeys([*strings(task.get("depends_on")), *needs]))

    def drop(self, ids: set[str]) -> None:
        for id in ids:
            del self.tasks[id], self.document["tasks"][id]
            if self.current["task_id"] == id:
                self.current.update(task_id=None, updated_at=times.stamp())

    def drop_edges(self, to: set[str]) -> None:
        for task in self.tasks.values() if to else ():
            if not to.isdisjoint(needs := strings(task.get("depends_on"))):
                task["depends_on"] = [each for each in needs if each not in to]

    def rename(self, moves: dict[str, str]) -> None:
        """All at once, so that one may take the id that another gives up."""
        self.renamed |= moves
        for task in records([*self.tasks.values(), *self.retired.values()]):
            for key in task.keys() & {"depends_on", "declared", "needed_by"}:
                task[key] = [moves.get(each, each) for each in strings(task[key])]
        if isinstance(id := self.current["task_id"], str):
            self.current["task_id"] = moves.get(id, id)
        self._replace({moves.get(id, id): task for id, task in self.document["tasks"].items()})

    def arrange(self, sequences: list[list[str]]) -> None:
        """Put the tasks of each sequence in its order, in the places that they have together."""
        following = {id: ids for each in sequences for ids in [iter(each)] for id in each}
        stored = self.document["tasks"]
        ids = [next(following[id]) if id in following else id for id in stored]
        if ids != list(stored):
            self._replace({id: stored[id] for id in ids})

    def _replace(self, stored: Record) -> None:
        self.document["tasks"] = stored
        self.tasks.clear()
        self.tasks.update({id: task for id, task in stored.items() if isinstance(task, dict)})

    def require_no_cycle(self, id: str, needs: Iterable[str]) -> None:
        try:
            graphlib.TopologicalSorter({**self._needs, id: list(needs)}).prepare()
        except graphlib.CycleError as error:
            cycle = " -> ".join(reversed(error.args[1]))
            self.store.find("cycle-refused", id, cycle)
            raise GraftError(f"that would make a cycle: {cycle}", "Nothing was changed.") from None

    def settle(self) -> None:
        """Derive the rest: the order, `blocks`, the current task and the middle layer."""
        self._needs: order.Needs = {}
        for id, task in self.tasks.items():
            written = strings(task.get("depends_on"))
            self._needs[id] = [each for each in written if each in self.tasks]
            if len(self._needs[id]) < len(written):
                self.report_unresolved(id, [each for each in written if each not in self.tasks])
        self.waves = self._waves()
        self._held = [
            (id, task)
            for id, task in self.tasks.items()
            if task.get("status") in HELD and "declared" in task
        ]
        self.document["execution_order"] = [id for wave in self.waves for id in wave]
        for task in self.tasks.values():
            task["blocks"] = []
        for id, needs in self._needs.items():
            for each in needs:
                self.tasks[each]["blocks"].append(id)
        self._settle_current()
        if self.document.get("current") != self.current["task_id"]:
            self.document["current"] = self.current["task_id"]  # tells a claim written by hand
        main = self.store.place.main
        for change, entry in registry.entries(self.store).items():
            own = change in self.checklists and self.roots[change] != main
            if own and entry.get("status") == "active":
                self.write_local(change, in_passing=True)
        if main and local.exists(main):
            change = str(local.state(self.store, main)["change"])
            if change in self.checklists and self.roots[change] == main:
                self.write_local(change, in_passing=True)

    def write_local(self, change: str, in_passing: bool = False) -> None:
        """Not where an edit to a tracked file would keep git from going on, or from going back."""
        root, labels = self.roots[change], self.checklists[change].items
        ids = {f"{change}/{each}": self.tasks[f"{change}/{each}"] for each in labels}
        running = [id for id, task in ids.items() if task.get("status") == "in_progress"]
        current = self.current["task_id"]
        wanted = {
            "change": change,
            "tasks_completed": [id for id, task in ids.items() if task["status"] == "completed"],
            "tasks_remaining": [id for id, task in ids.items() if task["status"] != "completed"],
            "current_task": current if current in running else next(iter(running), None),
            "claims": {
                id: {key: task[key] for key in CLAIM if task.get(key)}
                for id, task in self._held
                if self.roots.get(id.partition("/")[0]) == root
            },
        }
        state = local.state(self.store, root)
        if all(state.get(key) == value for key, value in wanted.items()):
            return
        if not checkouts.operation(root) and not (in_passing and checkouts.is_detached(root)):
            own = root == self.store.place.main or self.roots.get(str(state["change"])) == root
            if not own and local.is_inherited(self.store, state, change):
                local.start_afresh(state, change)
            state.update(wanted, last_activity=times.stamp())

    def report_unresolved(self, id: str, needs: list[str]) -> None:
        if self.tasks[id].get("status") != "completed":
            detail = f"depends on {', '.join(needs)}, which names no task and is not waited for"
            self.store.find("unresolved", id, detail, mendable=False)

    def _waves(self) -> list[list[str]]:
        try:
            return order.waves(self._needs)
        except graphlib.CycleError:
            for cycle, id, need in order.cut_cycles(self._needs):
                detail = f"{' -> '.join(cycle)}; its need of {need} is not honoured"
                self.store.find("cycle", id, detail, mendable=False)
            return order.waves(self._needs)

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


def added_needs(task: Record) -> list[str]:
    """Those that no tasks.md gave it."""
    if task.get("depends_on") == task.get("declared"):
        return []
    declared = set(strings(task.get("declared")))
    return [each for each in strings(task.get("depends_on")) if each not in declared]
