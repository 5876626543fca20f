"""What only graft knew of a task that leaves its tasks.md waits under `retired` for its return."""

from graft.system.text import brief_list
from graft.work import renumbering
from graft.work.graph import HELD, Graph, added_needs
from graft.work.store import Record


def _precious(graph: Graph) -> dict[str, list[str]]:
    """The tasks of which only graft knows something, and the added edges that lead to each."""
    found: dict[str, list[str]] = {}
    for id, task in graph.tasks.items():
        added, held = added_needs(task), task.get("status") in HELD or "held" in task
        if added or held or task.get("output") is not None or "declared" not in task:
            found.setdefault(id, [])
        for need in added:
            found.setdefault(need, []).append(id)
    return found


def set_aside(graph: Graph, gone: set[str]) -> None:
    if not gone:
        return
    known = _precious(graph)
    for id in sorted(gone & known.keys()):
        retired = graph.document["retired"] = graph.retired
        key = id
        while key in retired:
            key += "+"
        retired[key] = graph.tasks[id] | {"needed_by": known[id]}
        if graph.tasks[id].get("status") != "completed":
            detail = "its claim and added edges are set aside until it is back"
            graph.store.find("task-drift", id, detail)
    for change in sorted({id.partition("/")[0] for id in gone}):
        labels = sorted(id.partition("/")[2] for id in gone if id.startswith(f"{change}/"))
        detail = f"no longer in an active tasks.md: {brief_list(labels)}"
        graph.store.find("task-drift", change, detail)
    # An edge to an unfinished one stays, and is reported.
    graph.drop_edges({id for id in gone if graph.tasks[id].get("status") == "completed"})
    graph.drop(gone)


def returning(graph: Graph, missing: renumbering.Texts) -> dict[str, Record]:
    """Take out of `retired` the tasks whose text is back under any label, or else their label."""
    retired = graph.retired
    keys = [key for key, task in retired.items() if isinstance(task, dict)] if missing else []
    free = renumbering.by_gist(missing) if keys else {}
    found: dict[str, str] = {}  # id -> its key in `retired`
    for key in keys:
        if ids := free.get(renumbering.gist(key, str(retired[key].get("description")))):
            found[id := key if key in ids else ids[0]] = key
            ids.remove(id)
    for key in (missing.keys() & keys) - {*found, *found.values(), *graph.renamed}:
        found[key] = key
    # An edge to a label that nobody has now is one that `needed_by` will put back.
    graph.drop_edges({key for id, key in found.items() if key != id and key not in graph.tasks})
    return {id: retired.pop(key) for id, key in found.items()}
