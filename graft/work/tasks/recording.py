"""Record claims and progress in the checkouts, and recall them when the graph lacks them.

A checkout has two such files: one that git ignores (`worktrees.state`), and one that its branch
commits (`worktrees.branch_state`).
"""

import os
from collections.abc import Iterable

from graft.git import branches
from graft.system import files, times
from graft.work.records import Json
from graft.work.store import Store
from graft.work.tasks import checklist
from graft.work.tasks.claims import Remembered, claim_in
from graft.work.tasks.graph import HELD, Graph
from graft.work.tasks.plans import Plans
from graft.work.worktrees import branch_state, registry, state


def write(store: Store, graph: Graph, acted_on: str | None) -> None:
    """Bring the checkouts' files up to date. Only an action on a task leaves one to commit."""
    held = {
        id: claim_in(task)
        for id, task in graph.tasks.items()
        if task.status in HELD and "declared" in task
    }
    for change in _followed(store, graph.plans):
        _write_progress(store, graph, change, held, unless_detached=True)
    if acted_on is None:
        return
    change = acted_on.partition("/")[0]
    if change in graph.plans.checklists:
        _write_action(store, graph, acted_on, held)
    if (entry := registry.entries(store).get(change)) and vars(entry):
        entry.lastActivity = times.stamp()


def _followed(store: Store, plans: Plans) -> list[str]:
    """Return the changes whose progress is kept current in their home by every command."""
    main = store.location.main
    active = (change for change, each in registry.entries(store).items() if each.status == "active")
    found = [
        change for change in active if change in plans.checklists and plans.worktree_of(change)
    ]
    if main and state.exists(main):
        change = str(state.load(store, main).change)
        if change in plans.checklists and plans.homes[change] == main:
            found.append(change)
    return found


def _write_action(store: Store, graph: Graph, id: str, held: dict[str, Json]) -> None:
    """Write what a command did to a task into the home of its change."""
    change = id.partition("/")[0]
    home, here, main = graph.plans.homes[change], store.location.checkout, store.location.main
    # An agent that works on the task in another worktree leaves the home nothing to commit.
    works_elsewhere = here and here != main and checklist.exists(here, change)
    may_dirty = here == home or not (works_elsewhere or home == main)
    _write_progress(store, graph, change, held, even_if_tracked=may_dirty)
    if may_dirty and branch_state.is_own_worktree(store, home, change):
        _write_branch(store, graph, home, change)
    elif id in (recorded := on_branch(store, graph.plans, home, change)):  # or it would come back
        branch_state.write_claims(store, home, change, _described(graph, recorded))


def _write_progress(
    store: Store,
    graph: Graph,
    change: str,
    held: dict[str, Json],
    unless_detached: bool = False,
    even_if_tracked: bool = False,
) -> None:
    """Record a change's progress in its home, unless the edit would get in git's way."""
    homes = graph.plans.homes
    root, wanted = homes[change], _progress(graph, change, held)
    stored = state.load(store, root)
    if all(vars(stored).get(key) == value for key, value in wanted.items()):
        return
    standing = graph.plans.checkouts[root]
    if standing.unfinished or (unless_detached and standing.is_detached):
        return
    if tracked := state.is_tracked(root):
        state.prevent_conflicts(store)
        # An edit would conflict with the commit that stopped tracking it.
        if not (even_if_tracked and state.is_tracked_by_default_branch(store)):
            return
    if root != store.location.main and homes.get(str(stored.change)) != root:
        applied = state.applied(store, root, change)
        if state.is_inherited(store, root, change):
            state.reset(stored, change)
        stored.feedback_applied = applied
    del stored.branch
    if tracked:
        stored.branch = branches.checked_out(root)
    vars(stored).update(wanted, last_activity=times.stamp())


def _progress(graph: Graph, change: str, held: dict[str, Json]) -> Json:
    """Return the fields of the state file in a change's home that follow from the graph."""
    homes, current = graph.plans.homes, graph.current.task_id
    ids = (f"{change}/{label}" for label in graph.plans.checklists[change].items)
    statuses = {id: graph.tasks[id].status for id in ids}
    running = [id for id, status in statuses.items() if status == "in_progress"]
    return {
        "change": change,
        "tasks_completed": [id for id, status in statuses.items() if status == "completed"],
        "tasks_remaining": [id for id, status in statuses.items() if status != "completed"],
        "current_task": current if current in running else next(iter(running), None),
        "claims": {id: held[id] for id in held if homes.get(id.partition("/")[0]) == homes[change]},
    }


def write_tracked(store: Store, graph: Graph) -> None:
    """Copy what each worktree's tracked state file holds, so that git can stop tracking it."""
    for change, root in graph.plans.worktrees.items():
        is_tracked = change in graph.plans.checklists and state.is_tracked(root)
        if is_tracked and branch_state.is_own_worktree(store, root, change):
            _write_branch(store, graph, root, change)


def _write_branch(store: Store, graph: Graph, root: str, change: str) -> None:
    ids = (f"{change}/{label}" for label in graph.plans.checklists[change].items)
    branch_state.write_claims(store, root, change, _described(graph, ids))
    branch_state.write_feedback(store, root, change, state.applied(store, root, change))


def _described(graph: Graph, ids: Iterable[str]) -> dict[str, Json]:
    """Return the claims on those tasks, each with the text by which it can be found again."""
    held = {id: task for id in ids if (task := graph.tasks.get(id)) and task.status in HELD}
    return {id: {"description": task.description, **claim_in(task)} for id, task in held.items()}


def clear_half_written(store: Store, plans: Plans) -> None:
    """Delete what a kill left in the homes, since it would be committed with the rest."""
    written = [f"{root}/{state.FILE}" for root in set(plans.homes.values())]
    written += (file.path for each in plans.checklists.values() for file in each.files.values())
    for path in () if store.dry_run else written:
        files.clear_abandoned(os.path.dirname(path))


def recall(store: Store, plans: Plans, change: str) -> Remembered:
    home = plans.homes[change]
    own = state.claims_source(store, home)
    is_current = isinstance(own.claims, dict) and plans.homes.get(str(own.change)) == home
    is_enough = is_current and not state.is_tracked(home)
    started = [own.current_task]
    if own.change == change and isinstance(own.current_task, str):  # it may be only a label
        started.append(f"{change}/{own.current_task}")
    return Remembered(
        on_branch={} if is_enough else on_branch(store, plans, home, change),
        started=started,
        in_checkout=own.claims if isinstance(own.claims, dict) else {},
    )


def on_branch(store: Store, plans: Plans, root: str, change: str) -> dict[str, Json]:
    """Return a branch's claims by the ids of today, since tasks may have been renumbered."""
    found = {}
    for id, claim in branch_state.claims(store, root, change).items():
        items, text = plans.checklists[change].items, claim.get("description")
        alike = [f"{change}/{label}" for label, item in items.items() if item.description == text]
        found[alike[0] if len(alike) == 1 else id] = claim
    return found
