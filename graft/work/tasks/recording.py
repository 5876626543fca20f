"""Record claims in the checkouts, and bring them back from there when the graph lacks them."""

from typing import NamedTuple

from graft.work.records import Json
from graft.work.tasks.graph import HELD, Graph, Task, claim_in
from graft.work.worktrees import branch_state, registry, state, tracking
from graft.work.worktrees.branch_state import has_plan


class Remembered(NamedTuple):
    """What the checkouts remember of one change's claims."""

    own: state.WorktreeState  # of the checkout that counts
    claims: dict[str, Json]  # from the branches' files, unless `own` is up to date


def record(graph: Graph, id: str) -> None:
    """Write what a command did to a task into the checkout that will commit it."""
    store, change = graph.store, id.partition("/")[0]
    root, here = graph.roots[change], store.location.checkout
    target = here if here and here != store.location.main and has_plan(here, change) else root
    # An agent in another worktree must not leave the main checkout with something to commit.
    may_dirty = target == here or target != store.location.main
    graph.write_worktree_state(change, even_if_tracked=may_dirty and target == root)
    if may_dirty:
        _write_branch_state(graph, target, change, id)
    if here and here != target:
        _write_branch_state(graph, here, change, None)


def record_tracked(graph: Graph) -> None:
    """Copy what each worktree's tracked state file holds, so that git can stop tracking it."""
    for change, root in registry.present(graph.store).items():
        if change in graph.checklists and tracking.is_tracked(root):
            _write_branch_state(graph, root, change, None)


def _write_branch_state(graph: Graph, root: str, change: str, acted_on: str | None) -> None:
    """Record all claims in the checkout that counts, and in another only those made there."""
    store = graph.store
    ids = [f"{change}/{label}" for label in graph.checklists[change].items]
    if root != graph.roots[change]:
        made_here = {acted_on, *_branch_claims(graph, root, change)}
        ids = [id for id in ids if id in made_here]
    held = {id: task for id in ids if (task := graph.tasks[id]).status in HELD}
    claims = {id: {"description": task.description, **claim_in(task)} for id, task in held.items()}
    branch_state.write_claims(store, root, change, claims)
    if registry.present(store).get(change) == root:
        branch_state.write_feedback(store, root, change, state.applied(store, root, change))


def recall(graph: Graph, change: str) -> Remembered:
    store, root = graph.store, graph.roots[change]
    own = state.claims_source(store, root)
    found: dict[str, Json] = {}
    is_current = isinstance(own.claims, dict) and graph.roots.get(str(own.change)) == root
    if not is_current or tracking.is_tracked(root):
        roots = dict.fromkeys([*registry.present(store).values(), store.location.main])
        for each in filter(None, [*(other for other in roots if other != root), root]):
            found |= _branch_claims(graph, each, change)
    return Remembered(own, found)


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
