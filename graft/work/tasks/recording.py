"""Record claims in the checkouts, and bring them back from there when the graph lacks them."""

from collections.abc import Iterable
from typing import NamedTuple

from graft.work.records import Json
from graft.work.tasks import checklist
from graft.work.tasks.graph import HELD, Graph, Task, claim_in
from graft.work.worktrees import branch_state, registry, state, tracking


class Remembered(NamedTuple):
    """What the checkouts remember of one change's claims."""

    own: state.WorktreeState  # of the checkout that counts
    claims: dict[str, Json]  # from its branch's file, unless `own` is up to date


def record(graph: Graph, id: str) -> None:
    """Write what a command did to a task into the home of its change."""
    store, change = graph.store, id.partition("/")[0]
    root, here = graph.roots[change], store.location.checkout
    # An agent that works on the task in another worktree leaves the home nothing to commit.
    works_elsewhere = here and here != store.location.main and checklist.exists(here, change)
    may_dirty = here == root or not (works_elsewhere or root == store.location.main)
    graph.write_worktree_state(change, even_if_tracked=may_dirty)
    if may_dirty and branch_state.is_own_worktree(store, root, change):
        _record_all(graph, root, change)
    elif id in (recorded := _branch_claims(graph, root, change)):  # or it would come back
        branch_state.write_claims(store, root, change, _held(graph, recorded))


def record_tracked(graph: Graph) -> None:
    """Copy what each worktree's tracked state file holds, so that git can stop tracking it."""
    for change, root in registry.present(graph.store).items():
        is_tracked = change in graph.checklists and tracking.is_tracked(root)
        if is_tracked and branch_state.is_own_worktree(graph.store, root, change):
            _record_all(graph, root, change)


def _record_all(graph: Graph, root: str, change: str) -> None:
    store, ids = graph.store, (f"{change}/{label}" for label in graph.checklists[change].items)
    branch_state.write_claims(store, root, change, _held(graph, ids))
    branch_state.write_feedback(store, root, change, state.applied(store, root, change))


def _held(graph: Graph, ids: Iterable[str]) -> dict[str, Json]:
    held = {id: task for id in ids if (task := graph.tasks.get(id)) and task.status in HELD}
    return {id: {"description": task.description, **claim_in(task)} for id, task in held.items()}


def recall(graph: Graph, change: str) -> Remembered:
    root = graph.roots[change]
    own = state.claims_source(graph.store, root)
    is_current = isinstance(own.claims, dict) and graph.roots.get(str(own.change)) == root
    if is_current and not tracking.is_tracked(root):
        return Remembered(own, {})
    return Remembered(own, _branch_claims(graph, root, change))


def _branch_claims(graph: Graph, root: str, change: str) -> dict[str, Json]:
    """Return a branch's claims by the ids of today, since tasks may have been renumbered."""
    found = {}
    for id, claim in branch_state.claims(graph.store, root, change).items():
        items, text = graph.checklists[change].items, claim.get("description")
        alike = [f"{change}/{label}" for label, item in items.items() if item.description == text]
        found[alike[0] if len(alike) == 1 else id] = claim
    return found


def adopt(graph: Graph, root: str, change: str) -> None:
    """Take over the claims that came with a branch, on tasks that nobody here has started."""
    if change not in graph.checklists:
        return
    for id, claim in _branch_claims(graph, root, change).items():
        task = graph.tasks.get(id)
        is_untouched = task and task.status == "pending" and not task.started_at
        if task and is_untouched and claim.get("status") in HELD:
            vars(task).update(claim_in(Task.of(claim)))
            graph.store.report("task-drift", id, f"{task.status} on its branch")
    graph.refresh()
