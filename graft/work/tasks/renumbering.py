"""Match tasks by their text when a tasks.md is renumbered, or when they leave it and return.

Claims, outputs and added dependencies follow the text. While a task is missing from its
tasks.md, they wait under `retired` in the graph's file.
"""

import re

from graft.system.text import brief_list
from graft.work.records import Json
from graft.work.tasks import checklist
from graft.work.tasks.graph import HELD, Graph, Task, added_needs, change_of

Texts = dict[str, str]  # id -> description, in the file's order


def follow(graph: Graph, now: Texts) -> None:
    """Rename the tasks whose text has a new label.

    Tasks with equal texts are matched in order, but only if their number is unchanged.
    """
    before = {id: str(task.description) for id, task in graph.tasks.items() if "declared" in task}
    if not (edited := {change_of(id) for id, _ in before.items() - now.items()}):
        return
    old, new = (
        _by_words({id: text for id, text in texts.items() if change_of(id) in edited})
        for texts in (before, now)
    )
    pairs = (zip(old[k], new[k], strict=True) for k in old if len(old[k]) == len(new.get(k, ())))
    if moves := {source: target for each in pairs for source, target in each if source != target}:
        for source, target in moves.items():
            graph.store.report("task-drift", source, f"is now {target}")
        displaced = set(moves.values()) - moves.keys()
        retire(graph, displaced & graph.tasks.keys())
        graph.drop_edges(displaced)
        graph.rename(moves)


def retire(graph: Graph, gone: set[str]) -> None:
    """Take tasks out of the graph, and save those that hold more than tasks.md could restore."""
    if not gone:
        return
    kept: dict[str, list[str]] = {}  # id -> the tasks that depend on it by hand
    for id, task in graph.tasks.items():
        added, held = added_needs(task), task.status in HELD or "held" in task
        if added or held or task.output is not None or "declared" not in task:
            kept.setdefault(id, [])
        for need in added:
            kept.setdefault(need, []).append(id)
    for id in sorted(gone & kept.keys()):
        retired = graph.file.retired = graph.retired
        key, task = id, graph.tasks[id]
        while key in retired:
            key += "+"
        retired[key] = vars(task) | vars(Task(needed_by=kept[id]))
        if task.status != "completed":
            detail = "its claim and added edges are set aside until it is back"
            graph.store.report("task-drift", id, detail)
    for change in sorted({id.partition("/")[0] for id in gone}):
        labels = sorted(id.partition("/")[2] for id in gone if id.startswith(f"{change}/"))
        detail = f"no longer in an active tasks.md: {brief_list(labels)}"
        graph.store.report("task-drift", change, detail)
    # A dependency on an unfinished task stays, and is reported as unresolved.
    graph.drop_edges({id for id in gone if graph.tasks[id].status == "completed"})
    graph.drop(gone)


def take_returning(graph: Graph, new: Texts) -> dict[str, Json]:
    """Remove and return the retired tasks that match a new one: by text, or else by label."""
    retired = graph.retired
    keys = [key for key, task in retired.items() if isinstance(task, dict)] if new else []
    unmatched = _by_words(new) if keys else {}
    found: dict[str, str] = {}  # new id -> its key in `retired`
    for key in keys:
        if ids := unmatched.get(_words(key, str(Task.of(retired[key]).description))):
            found[id := key if key in ids else ids[0]] = key
            ids.remove(id)
    for key in (new.keys() & keys) - {*found, *found.values(), *graph.renamed}:
        found[key] = key
    # `needed_by` will put these dependencies back under the new id.
    graph.drop_edges({key for id, key in found.items() if key != id and key not in graph.tasks})
    return {id: retired.pop(key) for id, key in found.items()}


def _by_words(texts: Texts) -> dict[str, list[str]]:
    found: dict[str, list[str]] = {}
    for id, text in texts.items():
        found.setdefault(_words(id, text), []).append(id)
    return found


def _words(id: str, text: str) -> str:
    """Return a task's change and its words. A looser match would confuse similar tasks."""
    words = re.findall(r"\w+", checklist.without_needs(text).casefold())
    return f"{id.partition('/')[0]}/{' '.join(words)}"
