"""Tick or clear a task's box: in the caller's own copy, and elsewhere only if that must be."""

from graft.git import branches
from graft.work.tasks import checklist, copies, ticks
from graft.work.tasks.checklist import Checklist
from graft.work.tasks.copies import Place
from graft.work.tasks.graph import Graph
from graft.work.tasks.ticks import Ticks


def checkout_for(graph: Graph, id: str) -> str:
    """Return the checkout in which the caller works on a task of a tasks.md.

    That is the caller's own worktree if its copy has the task. From the main checkout it is the
    change's home, since an edit to main's copy would make git refuse to merge the branch. So it
    is for a task that is claimed in its home, if the caller is in another change's worktree: the
    work is not the caller's, and the tick belongs with the work.
    """
    (change, _, label), location = id.partition("/"), graph.store.location
    home, here = graph.roots[change], location.checkout
    if here in (None, home, graph.main) or not location.repository:
        return home
    task = graph.tasks[id]
    is_claimed_at_home = task.status == "in_progress" and task.claimed_in == home != graph.main
    if is_claimed_at_home and here in graph.roots.values():
        return home
    own = copies.Copies(graph).items(Place(str(here)), change)
    return str(here) if label in copies.match(graph.checklists[change].items, own) else home


def set_box(graph: Graph, id: str, done: bool) -> None:
    """Make a task's box count as ticked or as open, and note each other checkout that changes."""
    task, (change, _, label) = graph.tasks[id], id.partition("/")
    if not graph.store.location.repository:
        return graph.checklists[change].tick(label, done)
    home, root = graph.roots[change], checkout_for(graph, id)
    # A second tick would only leave main, or a checkout that is not the caller's, with an edit.
    is_own = root == graph.store.location.checkout != graph.main
    changed = (is_own or not (done and task.ticked_in)) and _write(graph, root, id, done)
    if done:
        reopened_in = task.reopened.get("in") if isinstance(task.reopened, dict) else None
        if reopened_in in Ticks(graph).checkouts:  # or its merge would clear the box again
            _write(graph, str(reopened_in), id, True)
        del task.reopened
        if changed and root == home != graph.main and (branch := branches.checked_out(home)):
            del task.ticked_in
            task.ticked_on = branch
        if id not in ticks.done_ids(graph):
            _write(graph, home, id, True)
    else:
        del task.ticked_in, task.ticked_on
        _clear_elsewhere(graph, id, root if changed and root != home else None)
        ticks.done_ids(graph)


def _clear_elsewhere(graph: Graph, id: str, cleared_in: str | None) -> None:
    """Clear the other ticks, and set aside those that a merge will clear or that are committed."""
    (change, _, label), found = id.partition("/"), Ticks(graph)
    source, home = graph.checklists[change], graph.roots[change]

    def shares_tick(place: Place) -> bool:
        return cleared_in is not None and found.copies.shares_tick(place, cleared_in, id)

    if source.items[label].done and not shares_tick(Place(home)):
        _write(graph, home, id, False)
        found = Ticks(graph)
    places = [Place(home)] if source.items[label].done else found.elsewhere(change).get(label, [])
    despite = []
    for place in (each for each in places if not shares_tick(each)):
        if place.commit or not _write(graph, place.name, id, False):
            despite.append(place.name)
            graph.notes.append(
                f"{id} stays ticked in {place.name}, and is completed again when that is merged "
                "or pulled. Run `graft task reopen` once more then."
            )
    if places:
        graph.tasks[id].reopened = {"in": cleared_in, "despite": despite}


def _write(graph: Graph, root: str, id: str, done: bool) -> bool:
    """Set the box in one checkout's copy, and return whether that changed the file."""
    change, _, label = id.partition("/")
    source = plan = graph.checklists[change]
    if root != graph.roots[change]:
        if not checklist.exists(root, change):
            return False
        source = Checklist(checklist.path_in(root, change))
    item = copies.match(plan.items, source.items).get(label)
    if item is None or item.done == done:
        return False
    source.tick(item.label, done)
    if root != graph.store.location.checkout:
        graph.notes.append(
            f"{id} was {'ticked' if done else 'cleared'} in another checkout, {root}. "
            "Commit its tasks.md there."
        )
    return True
