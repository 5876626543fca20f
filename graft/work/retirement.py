"""What only graft knew of a task that leaves its tasks.md waits under `retired` for its return."""

from graft.text import some
from graft.work import renumbering
from graft.work.graph import HELD, Graph, added_needs, change_of
from graft.work.store import Record


def precious(graph: Graph) -> dict[str, list[str]]:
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
    known = precious(graph)
    for id in sorted(gone & known.keys()):
        retired = graph.document["retired"] = graph.retired
        key = id
        while key in retired:
            key += "+"
        retired[key] = graph.tasks[id] | {"needed_by": known[id]}
        if graph.tasks[id].get("status") != "completed":
            detail = "its claim and added edges are set aside until its text is back"
            graph.store.find("task-drift", id, detail)
    for change in sorted({id.partition("/")[0] for id in gone}):
        labels = sorted(id.partition("/")[2] for id in gone if id.startswith(f"{change}/"))
        detail = f"no longer in an active tasks.md: {some(labels)}"
        graph.store.find("task-drift", change, detail)
    # An edge to an unfinished one stays, and is reported.
    graph.drop_edges({id for id in gone if graph.tasks[id].get("status") == "completed"})
    graph.drop(gone)


def returning(graph: Graph, missing: dict[str, str]) -> dict[str, Record]:
    """Take out of `retired` the tasks whose text is back, under whichever label."""
    retired = graph.retired if missing else {}
    texts = {key: str(t.get("description")) for key, t in retired.items() if isinstance(t, dict)}
    labels = {key: key for key, text in texts.items() if missing.get(key) == text}
    free: dict[str | None, dict[str, str]] = {}
    for id in (id for id in missing if id not in labels):
        free.setdefault(change_of(id), {})[id] = missing[id]
    for key in (key for key in texts if key not in labels and free.get(change_of(key))):
        if new := renumbering.closest(key, texts[key], free[change_of(key)]):
            labels[key] = new
            del free[change_of(key)][new]
    # An edge to a label that nobody has now is one that `needed_by` will put back.
    graph.drop_edges({k for k, id in labels.items() if k != id and k not in graph.tasks})
    return {id: retired.pop(key) for key, id in labels.items()}
