"""Bring the task graph into line with every tasks.md, and with what was written by hand."""

import functools
import os
from collections.abc import Callable, Container

from graft.git import branches, operations
from graft.system import files
from graft.work.records import Json, as_strings
from graft.work.store import Store
from graft.work.tasks import checklist, claims, recording, renumbering, task_files, ticks
from graft.work.tasks.checklist import Checklist, Item
from graft.work.tasks.graph import HELD, Graph, Task, added_needs, claim_in, new_task
from graft.work.worktrees import registry, state

_STATUSES = ("pending", "completed", *HELD)
_SYNONYMS = {"done": "completed", "complete": "completed", "finished": "completed"}


def open_graph(store: Store) -> Graph:
    main = store.location.main or _default_worktree(store)
    graph = Graph(store, _choose_checkouts(store, main), main)
    _read_checklists(graph)
    _normalise_statuses(graph)
    _adopt_blocks(graph)
    # In the middle of a rebase, a tasks.md is as it was some commits ago.
    is_rebasing = functools.cache(lambda root: operations.unfinished(root) == "rebase")
    by_change = [
        {f"{change}/{label}": item for label, item in source.items.items()}
        for change, source in graph.checklists.items()
    ]
    items = {id: item for each in by_change for id, item in each.items()}
    renumbering.follow(graph, {id: item.description for id, item in items.items()})
    renumbering.retire(graph, _removed(graph, items, is_rebasing))
    new = {id: item.description for id, item in items.items() if id not in graph.tasks}
    returning = renumbering.take_returning(graph, new)
    recall = functools.cache(lambda change: recording.recall(graph, change))
    for id in new:
        remembered = recall(id.partition("/")[0])
        graph.put(id, _restore(graph, id, items[id], remembered, returning.get(id, {})))
    ticked_in = {id: task.ticked_in for id, task in graph.tasks.items() if task.ticked_in}
    done = ticks.done_ids(graph)
    for id in done & new.keys():
        graph.tasks[id].status = "completed"
    finder = functools.cache(lambda: ticks.Ticks(graph))
    for id, item in items.items():
        if _apply_box(graph, id, id in done, is_rebasing):
            branch = finder().branch_with(id) if store.location.repository else None
            _report_reopening(graph, id, ticked_in.get(id), branch)
        _apply_text(graph, id, item)
    for id in returning:
        dependents = as_strings(graph.tasks[id].needed_by)
        del graph.tasks[id].needed_by
        for dependent in filter(graph.tasks.__contains__, dependents):
            graph.add_needs(dependent, [id])
    graph.reorder(by_change)
    _adopt_current(graph)
    expired = claims.expire(graph)
    graph.refresh()
    if expired:  # a command that then fails would log the expiry without storing it
        store.save()
    return graph


def _default_worktree(store: Store) -> str | None:
    """Return the worktree of the default branch, which is a bare repository's main checkout."""
    worktrees, entries = registry.present(store), registry.entries(store)
    targets = branches.default_tips(store.location.require_repository())
    return next((worktrees[c] for c in worktrees if str(entries[c].branch) in targets), None)


def _choose_checkouts(store: Store, main: str | None) -> dict[str, str]:
    """Return, for each active change, its home: the top of the checkout that holds its plan."""
    worktrees, entries = registry.present(store), registry.entries(store)
    found = dict.fromkeys(checklist.changes_in(main), main) if main else {}
    archived = checklist.archived_in(main) if main else set()
    for change, root in worktrees.items():
        if change in archived and change not in found and entries[change].status == "merged":
            continue
        if checklist.exists(root, change):
            found[change] = root
        elif change in found and change in checklist.archived_in(root):
            del found[change]
            archived.add(change)
    for root in worktrees.values():
        for name in files.names_in(f"{root}/{checklist.CHANGES}"):
            if name not in found and name not in archived and _began_in(root, name, main):
                found[name] = root
    return dict(sorted(found.items()))


def _began_in(root: str, change: str, main: str | None) -> bool:
    """Tell whether the change is new in this worktree, and not one that main renamed or dropped."""
    folder = f"{checklist.CHANGES}/{change}"
    if change == "archive" or not (names := task_files.in_change(f"{root}/{folder}")):
        return False
    return not (main and branches.has_deleted(main, f"{folder}/{names[0]}", root))


def _read_checklists(graph: Graph) -> None:
    for change, root in graph.roots.items():
        with graph.store.reporting_unreadable(change):
            graph.checklists[change] = Checklist(checklist.path_in(root, change))
    # A half-written file that a kill left in a checkout would be committed with the rest.
    written = [f"{root}/{state.FILE}" for root in set(graph.roots.values())]
    written += (file.path for each in graph.checklists.values() for file in each.files.values())
    for path in () if graph.store.dry_run else written:
        files.clear_abandoned(os.path.dirname(path))


def _normalise_statuses(graph: Graph) -> None:
    for task in graph.tasks.values():
        if task.status not in _STATUSES:  # as in "In progress"
            word = "_".join(str(task.status).lower().replace("-", " ").split())
            if (status := _SYNONYMS.get(word, word)) in _STATUSES:
                task.status = status


def _adopt_blocks(graph: Graph) -> None:
    """Turn a hand-written `blocks` into `depends_on` of a task that has none, or else log it."""
    tasks = graph.tasks
    needs = {id: set(as_strings(t.depends_on)) for id, t in tasks.items() if "depends_on" in t}
    for id, task in tasks.items():
        for each in as_strings(task.blocks) if task.blocks else ():
            if each in tasks and each not in needs:
                graph.add_needs(each, [id])
            elif id not in needs.get(each, ()):
                detail = f"no longer blocks {each}: only depends_on decides that"
                graph.store.report("task-drift", id, detail)


def _removed(graph: Graph, items: Container[str], is_rebasing: Callable[[str], bool]) -> set[str]:
    """Return the tasks that left their tasks.md. One that cannot be read keeps its tasks."""
    missing = (id for id, task in graph.tasks.items() if id not in items and "declared" in task)
    return {
        id
        for id in missing
        if (change := id.partition("/")[0]) not in graph.roots
        or (change in graph.checklists and not is_rebasing(graph.roots[change]))
    }


def _restore(
    graph: Graph, id: str, item: Item, remembered: recording.Remembered, retired: Json
) -> Task:
    """Make a task that the graph lacks, with any claim that another file remembers."""
    task, change = new_task(""), id.partition("/")[0]
    if id not in graph.renamed:  # or else those files mean the task that had this id before
        own, recorded = remembered.own, remembered.claims.get(id, {})
        vars(task).update(claim_in(Task.of(recorded)))
        if own.current_task == id or (own.change == change and own.current_task == item.label):
            task.status = "in_progress"
        if graph.current.task_id == id:
            vars(task).update(claim_in(graph.current))
        if isinstance(own.claims, dict) and isinstance(own.claims.get(id), dict):
            vars(task).update(own.claims[id])
    vars(task).update(retired)
    if task.status not in HELD and "held" not in task:
        task.status, task.assigned_to = "pending", None
    if item.done:
        task.status = "completed"
    return task


def _apply_box(graph: Graph, id: str, done: bool, is_rebasing: Callable[[str], bool]) -> bool:
    """Complete or reopen the task, and return whether it was reopened.

    A tick may be another branch's, so `held` keeps the claim.
    """
    task, root = graph.tasks[id], graph.roots[id.partition("/")[0]]
    task.status = task.status or "pending"
    if done and task.status != "completed":
        detail = f"ticked in {task.ticked_in or 'tasks.md'}, so completed"
        if task.status == "in_progress" and task.ticked_in not in (None, task.claimed_in):
            detail += f", while {task.assigned_to or 'someone'} held it from elsewhere"
        graph.store.report("task-drift", id, detail)
        if task.status in HELD:
            task.held = task.status
        task.status = "completed"
    elif task.status == "completed" and not done and not is_rebasing(root):
        task.status = task.held
        del task.held
        if task.status not in HELD:
            task.status, task.assigned_to = "pending", None
        return True
    return False


def _report_reopening(graph: Graph, id: str, ticked_in: str | None, branch: str | None) -> None:
    detail = "open in tasks.md, so this completed task is reopened"
    if branch:
        detail += f"; the branch {branch} still has its tick and its work"
    elif ticked_in:
        detail += f"; its tick in {ticked_in} was cleared, stashed or deleted"
    graph.store.report("task-drift", id, detail)


def _apply_text(graph: Graph, id: str, item: Item) -> None:
    """Take the task's description and dependencies from its tasks.md."""
    task, root = graph.tasks[id], graph.roots[change := id.partition("/")[0]]
    labels, others = graph.checklists[change].dependencies(item) if item.needs else ([], [])
    declared = [f"{change}/{each}" for each in labels if each != item.label]
    declared += (each for each in others if each in graph.tasks)
    if unknown := [each for each in others if each not in graph.tasks]:
        graph.report_unresolved(id, unknown)
    if task.description not in (None, "", item.description) and "declared" not in task:
        detail = f"is now the task of that label in tasks.md, and was: {task.description}"
        graph.store.report("task-drift", id, detail)
    task.description = item.description
    task.depends_on = list(dict.fromkeys(declared + added_needs(task)))
    task.worktree = None if root == graph.store.location.main else root
    task.declared = list(dict.fromkeys(declared))


def _adopt_current(graph: Graph) -> None:
    """Take over a claim that only current-task.json has: hand-written, or cut short by a kill."""
    current, id = graph.current, graph.current.task_id
    if not isinstance(id, str) or current.status not in HELD:
        return
    if (task := graph.tasks.get(id)) and task.status == "pending":
        # Without `current` in the graph, only the time tells a claim that was freed by hand.
        same_start = task.started_at and task.started_at == current.started_at
        if not (graph.file.current == id if "current" in graph.file else same_start):
            if any(each.lease == current.lease for each in graph.tasks.values()):
                del current.lease  # an edit by hand left it over from the task before
            del task.lease
            vars(task).update(claim_in(current))
            graph.store.report("task-drift", id, f"{task.status} in current-task.json")
