"""Record claims in the checkouts, and bring them back from there when the graph lacks them."""

from graft.work.records import Json
from graft.work.tasks.graph import HELD, Graph, Task, claim_in
from graft.work.worktrees import branch_state, registry, state, tracking
from graft.work.worktrees.branch_state import has_plan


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
        made_here = {acted_on, *branch_state.claims(store, root, change)}
        ids = [id for id in ids if id in made_here]
    held = {id: claim_in(graph.tasks[id]) for id in ids if graph.tasks[id].status in HELD}
    branch_state.write_claims(store, root, change, held)
    if registry.present(store).get(change) == root:
        branch_state.write_feedback(store, root, change, state.applied(store, root, change))


def recorded_claims(graph: Graph, change: str) -> dict[str, Json]:
    """Return the change's claims as branches recorded them, unless a fresher file has them."""
    store, root = graph.store, graph.roots[change]
    own = state.load(store, root) if state.exists(root) else state.EMPTY
    is_current = isinstance(own.claims, dict) and graph.roots.get(str(own.change)) == root
    if is_current and not tracking.is_tracked(root):
        return {}
    roots = dict.fromkeys([*registry.present(store).values(), store.location.main])
    found: dict[str, Json] = {}
    for each in filter(None, [*(other for other in roots if other != root), root]):
        found |= branch_state.claims(store, each, change)
    return found


def adopt(graph: Graph, root: str, change: str) -> None:
    """Take over the claims that came with a branch, on tasks that nobody here has started."""
    for id, claim in branch_state.claims(graph.store, root, change).items():
        task = graph.tasks.get(id)
        is_untouched = task and task.status == "pending" and not task.started_at
        if task and is_untouched and claim.get("status") in HELD:
            vars(task).update(claim_in(Task.of(claim)))
            graph.store.report("task-drift", id, f"{task.status} on its branch")
    graph.refresh()
