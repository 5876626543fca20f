"""The task graph, and the files derived from it. Get one from `reconcile.open_graph`."""

import functools
import graphlib
from collections.abc import Iterable
from itertools import pairwise, takewhile
from typing import Any

from graft.errors import GraftError
from graft.git import branches, operations
from graft.system import times
from graft.work import names
from graft.work.records import Json, Record, as_strings
from graft.work.store import StateFile, Store
from graft.work.tasks.checklist import Checklist, archived_in, undated
from graft.work.worktrees import registry, state, tracking


class Task(Record):
    status: str | None = None
    description: str | None = None
    depends_on: list[str] | None = None
    blocks: list[str] | None = None
    assigned_to: str | None = None
    worktree: str | None = None
    output: Any = None
    started_at: str | None = None
    lease: Json | None = None  # when its claim expires: a `claims.Lease`
    lost_claim: Json | None = None  # a `claims.LostClaim`
    reason: str | None = None  # why it is blocked
    declared: list[str] | None = None  # its dependencies in tasks.md; missing if added by hand
    held: str | None = None  # its status before its box was ticked outside graft
    claimed_in: str | None = None  # the checkout from which it was claimed
    ticked_in: str | None = None  # the checkout or branch with its tick, if not the plan's own
    ticked_on: str | None = None  # the branch on which a worktree ticked it
    reopened: Json | None = None  # `in` which checkout, `despite` the ticks of which places
    needed_by: list[str] | None = None  # while retired: the tasks that depended on it by hand


class TaskView(Task):
    id: str
    ready: bool
    change: str | None


class GraphFile(Record):
    tasks: dict[str, Any]
    execution_order: list[str]
    retired: Json | None = None  # the tasks that left their tasks.md
    current: str | None = None  # the last task_id seen, to notice a claim written by hand


class CurrentTask(Record):
    task_id: str | None
    change_name: str | None
    description: str | None
    status: str | None
    assigned_to: str | None
    started_at: str | None
    updated_at: str | None
    context: dict[str, Any]
    lease: Json | None = None


GRAPH = StateFile("dependency-graph.json", GraphFile.empty())
CURRENT = StateFile("current-task.json", CurrentTask.empty())
HELD = ("in_progress", "blocked")  # the statuses that a checkbox cannot show


class Graph:
    def __init__(self, store: Store, roots: dict[str, str], main: str | None) -> None:
        self.store = store
        self.main = main  # the main checkout, or what stands in for it in a bare repository
        self.roots = roots  # change -> the checkout whose copy of its tasks.md counts
        self.checklists: dict[str, Checklist] = {}  # by change, if the file could be read
        self.renamed: dict[str, str] = {}  # old id -> new id, since the graph was opened
        self.notes: list[str] = []  # what the caller should know about other checkouts
        self.held_back: set[str] = set()  # the tasks that `ordering.apply` makes wait
        self.implied: dict[Any, list[Any]] = {}  # the edges that it adds to `needs`
        # Files are written in this order, so the next command completes a claim that is cut short.
        self.current, self.file = store.open(CURRENT), store.open(GRAPH)
        self._set_tasks(self.file.tasks)

    def _set_tasks(self, stored: Json) -> None:
        self.file.tasks = stored
        self.tasks = {id: Task.of(task) for id, task in stored.items() if isinstance(task, dict)}

    @property
    def retired(self) -> Json:
        return self.file.retired if isinstance(self.file.retired, dict) else {}

    def waiting_for(self, id: str) -> list[str]:
        return [each for each in self.needs[id] if self.tasks[each].status != "completed"]

    def is_ready(self, id: str) -> bool:
        pending = self.tasks[id].status in ("pending", None, "")
        return pending and id not in self.held_back and not self.waiting_for(id)

    def is_archived(self, need: str) -> bool:
        """Tell whether a dependency names an archived change, or one of its tasks."""
        change = need.removeprefix("archive/").partition("/")[0]
        return change not in self.roots and undated(change) in self.archives

    def archived_needs(self, id: str) -> list[str]:
        """Return the task's dependencies on archived changes. They are met, so not in `needs`."""
        needs, (change, _, label) = as_strings(self.tasks[id].depends_on), id.partition("/")
        if (plan := self.checklists.get(change)) and label in plan.items:
            needs += plan.dependencies(plan.items[label])[1]
        return [n for n in dict.fromkeys(needs) if n not in self.tasks and self.is_archived(n)]

    @functools.cached_property
    def archives(self) -> dict[str, str]:
        """Map each archived change to a checkout that has archived it, the main one if it has."""
        checkouts = [*registry.present(self.store).values(), self.store.location.main]
        return {name: root for root in checkouts if root for name in archived_in(root)}

    def view(self, id: str) -> TaskView:
        task = self.tasks[id]
        view = TaskView.of({"id": id, **_DEFAULTS, **vars(task)})
        view.status = str(task.status or "pending")
        view.ready, view.change = self.is_ready(id), change_of(id)
        del view.declared, view.held, view.reopened, view.claimed_in
        return view

    def resolve(self, id: str) -> str:
        """Return a task's full id. In a change's worktree, its label alone is enough."""
        for candidate in (id, f"{registry.change_here(self.store)}/{id}"):
            if (moved := self.renamed.get(candidate)) and self.tasks[moved].status in HELD:
                self.store.save()
                remedy = "Nothing else was changed. Ask again with the id that you mean."
                raise GraftError(f"the task that was '{candidate}' is now '{moved}'", remedy)
            if candidate in self.tasks:
                return candidate
        raise names.unknown_error("task", id, self.tasks)

    def put(self, id: str, task: Task) -> None:
        self.tasks[id], self.file.tasks[id] = task, vars(task)

    def add_needs(self, id: str, needs: Iterable[str]) -> None:
        task = self.tasks[id]
        task.depends_on = list(dict.fromkeys([*as_strings(task.depends_on), *needs]))

    def drop(self, ids: set[str]) -> None:
        for id in ids:
            del self.tasks[id], self.file.tasks[id]
            if self.current.task_id == id:
                self.current.task_id, self.current.updated_at = None, times.stamp()

    def drop_edges(self, to: set[str]) -> None:
        for task in self.tasks.values() if to else ():
            if not to.isdisjoint(needs := as_strings(task.depends_on)):
                task.depends_on = [each for each in needs if each not in to]

    def rename(self, moves: dict[str, str]) -> None:
        """Give tasks new ids, all at once, so that one may take the id that another gives up."""
        self.renamed |= moves
        for task in map(vars, [*self.tasks.values(), *Task.each_in([*self.retired.values()])]):
            for key in task.keys() & {"depends_on", "declared", "needed_by"}:
                task[key] = [moves.get(each, each) for each in as_strings(task[key])]
        if isinstance(id := self.current.task_id, str):
            self.current.task_id = moves.get(id, id)
        self._set_tasks({moves.get(id, id): task for id, task in self.file.tasks.items()})

    def reorder(self, sequences: Iterable[Iterable[str]]) -> None:
        """Put the tasks of each sequence in its order, in the positions that they have together."""
        following = {id: ids for each in sequences for ids in [iter(each)] for id in each}
        ids = [next(following[id]) if id in following else id for id in self.file.tasks]
        if ids != list(self.file.tasks):
            self._set_tasks({id: self.file.tasks[id] for id in ids})

    def require_no_cycle(self, id: str, needs: Iterable[str]) -> None:
        try:
            graphlib.TopologicalSorter({**self.needs, id: list(needs)}).prepare()
        except graphlib.CycleError as error:
            cycle = " -> ".join(reversed(error.args[1]))
            self.store.report("cycle-refused", id, cycle)
            raise GraftError(f"that would make a cycle: {cycle}", "Nothing was changed.") from None

    def report_unresolved(self, id: str, needs: list[str]) -> None:
        needs = [each for each in needs if not self.is_archived(each)]
        if needs and self.tasks[id].status != "completed":
            detail = f"depends on {', '.join(needs)}, which names no task and is not waited for"
            self.store.report("unresolved", id, detail, mendable=False)

    def refresh(self) -> None:
        """Recompute the order, the current task and each worktree's state after any change."""
        self._refresh_order()
        self._refresh_current()
        self._held = {id: t for id, t in self.tasks.items() if t.status in HELD and "declared" in t}
        main = self.store.location.main
        for change, entry in registry.entries(self.store).items():
            in_worktree = change in self.checklists and self.roots[change] != main
            if in_worktree and entry.status == "active":
                self.write_worktree_state(change, unless_detached=True)
        if main and state.exists(main):
            change = str(state.load(self.store, main).change)
            if change in self.checklists and self.roots[change] == main:
                self.write_worktree_state(change, unless_detached=True)

    def _refresh_order(self) -> None:
        self.needs: dict[str, list[str]] = {}  # depends_on, without unknown ids and cycles
        for id, task in self.tasks.items():
            written = as_strings(task.depends_on)
            self.needs[id] = [each for each in written if each in self.tasks]
            if len(self.needs[id]) < len(written):
                self.report_unresolved(id, [each for each in written if each not in self.tasks])
        position = {id: at for at, id in enumerate(self.tasks)}
        try:
            (sorter := graphlib.TopologicalSorter(self.needs)).prepare()
        except graphlib.CycleError:
            self._cut_cycles(position)
            (sorter := graphlib.TopologicalSorter(self.needs)).prepare()
        self.waves = []  # the tasks of a wave need only those of earlier waves
        while wave := sorter.get_ready():
            self.waves.append(sorted(wave, key=position.__getitem__))
            sorter.done(*wave)
        self.file.execution_order = [id for wave in self.waves for id in wave]
        blocks: dict[str, list[str]] = {}
        for id, task in self.tasks.items():
            task.blocks = blocks.setdefault(id, [])
            for each in self.needs[id]:
                blocks.setdefault(each, []).append(id)

    def _cut_cycles(self, position: dict[str, int]) -> None:
        """Drop and report one need of the earliest task in each cycle, in one depth-first walk."""
        needs, acyclic = self.needs, set()
        for start in needs:
            path = {start: iter(needs[start])}
            while path:
                need = next(path[next(reversed(path))], None)
                if need is None:
                    acyclic.add(path.popitem()[0])
                elif need in path:
                    cycle = [need, *[*takewhile(need.__ne__, reversed(path))][::-1], need]
                    id, dropped = min(pairwise(cycle), key=lambda edge: position[edge[0]])
                    detail = f"{' -> '.join(cycle)}; its need of {dropped} is not honoured"
                    self.store.report("cycle", id, detail, mendable=False)
                    needs[id] = [each for each in needs[id] if each != dropped]
                    while path.popitem()[0] != id:
                        pass
                    path[id] = iter(needs[id])
                elif need not in acyclic:
                    path[need] = iter(needs[need])

    def _refresh_current(self) -> None:
        current = self.current
        if isinstance(current.task_id, str) and (task := self.tasks.get(current.task_id)):
            if task.status not in HELD:
                current.task_id, current.status = None, task.status
                current.updated_at = times.stamp()
            elif (current.status, current.assigned_to) != (task.status, task.assigned_to):
                current.status, current.assigned_to = task.status, task.assigned_to
                current.updated_at = times.stamp()
            del current.lease
            if task.status == "in_progress" and task.lease:
                current.lease = task.lease
        elif not current.task_id:
            del current.lease
        if self.file.current != current.task_id:
            self.file.current = current.task_id

    def write_worktree_state(
        self, change: str, unless_detached: bool = False, even_if_tracked: bool = False
    ) -> None:
        """Record a change's progress in its checkout, unless the edit would get in git's way."""
        root, current = self.roots[change], self.current.task_id
        ids = [f"{change}/{label}" for label in self.checklists[change].items]
        running = [id for id in ids if self.tasks[id].status == "in_progress"]
        held = (id for id in self._held if self.roots.get(id.partition("/")[0]) == root)
        wanted = {
            "change": change,
            "tasks_completed": [id for id in ids if self.tasks[id].status == "completed"],
            "tasks_remaining": [id for id in ids if self.tasks[id].status != "completed"],
            "current_task": current if current in running else next(iter(running), None),
            "claims": {id: claim_in(self.tasks[id]) for id in held},
        }
        stored = state.load(self.store, root)
        if all(vars(stored).get(key) == value for key, value in wanted.items()):
            return
        if operations.unfinished(root) or (unless_detached and operations.is_detached(root)):
            return
        if tracked := tracking.is_tracked(root):
            tracking.prevent_conflicts(self.store)
            # An edit would conflict with the commit that stopped tracking it.
            if not (even_if_tracked and tracking.is_tracked_by_default_branch(self.store)):
                return
        if root != self.store.location.main and self.roots.get(str(stored.change)) != root:
            applied = state.applied(self.store, root, change)
            if state.is_inherited(self.store, root, change):
                state.reset(stored, change)
            stored.feedback_applied = applied
        del stored.branch
        if tracked:
            stored.branch = branches.checked_out(root)
        vars(stored).update(wanted, last_activity=times.stamp())


def new_task(description: str) -> Task:
    task = Task(status="pending", description=description, depends_on=[], blocks=[])
    task.assigned_to = task.worktree = task.output = None
    return task


_DEFAULTS = vars(new_task(""))


def change_of(id: str) -> str | None:
    return id.partition("/")[0] if "/" in id else None


def claim_in(record: Task | CurrentTask) -> Json:
    """Return the fields that make up a claim or a block."""
    fields = ("status", "assigned_to", "started_at", "reason", "lease")
    return {key: value for key in fields if (value := vars(record).get(key))}


def added_needs(task: Task) -> list[str]:
    """Return the task's dependencies that were added by hand, and are not in its tasks.md."""
    if task.depends_on == task.declared:
        return []
    declared = set(as_strings(task.declared))
    return [each for each in as_strings(task.depends_on) if each not in declared]
