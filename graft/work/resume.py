"""Mend what has drifted, then gather all that is in flight."""

import os
from collections import Counter

from graft.errors import GraftError
from graft.system import files, jsonio
from graft.work import checkpoints, registry, tasks, upkeep
from graft.work.graph import Graph
from graft.work.place import Place
from graft.work.store import Record, transaction

_GITHUB_SECONDS = 1.8  # of the two that a session's start may wait
_LARGEST_RESULT = 64 << 10


def resume(place: Place, start: str, config_file: str | None) -> Record:
    told = upkeep.ask_github(place, _GITHUB_SECONDS)
    with transaction(place) as store:
        found = upkeep.survey(store, told)
        upkeep.prune_settled(store, found, upkeep.SETTLED_FOR)
    log, entries = found.feedback, registry.entries(store) if found.worktrees else {}
    unfinished = [workflow for workflow in found.workflows if workflow.status != "completed"]
    return {
        "workflows": [
            workflow.view() | {"moved": checkpoints.movement(place, workflow.record)}
            for workflow in sorted(unfinished, key=lambda workflow: -workflow.updated)
        ],
        "tasks": _tasks(found.tasks),
        "worktrees": [{"change": change, **entry} for change, entry in entries.items()],
        "feedback": [log.view(entry) for entry in log.entries if log.is_open(entry)] if log else [],
        "drift": [each.view() for each in store.findings if each.mendable],
        "notes": [each.view() for each in store.findings if not each.mendable],
        "lost": found.lost,
        "queries": _cached_results(place, start, config_file),
    }


def _tasks(graph: Graph | None) -> Record:
    if graph is None:
        return {
            "total": 0,
            "completed": 0,
            "current": None,
            "in_progress": [],
            "blocked": [],
            "ready": [],
        }
    statuses = {id: str(task.get("status")) for id, task in graph.tasks.items()}
    return {
        "total": len(statuses),
        "completed": Counter(statuses.values())["completed"],
        "current": graph.current if graph.current["task_id"] else None,
        **{
            wanted: [graph.view(id) for id, status in statuses.items() if status == wanted]
            for wanted in ("in_progress", "blocked")
        },
        "ready": [graph.view(id) for id in tasks.ready(graph)],
    }


def has_definitions(place: Place, start: str) -> bool:
    """Without loading the YAML library, which most calls have no use for."""
    inside = (d for d in files.upwards(os.path.realpath(start)) if files.within(d, place.here))
    return place.repository is not None and any(os.path.lexists(f"{d}/graft.yaml") for d in inside)


def _cached_results(place: Place, start: str, config_file: str | None) -> list[Record]:
    if not config_file and not has_definitions(place, start):
        return []
    from graft.query import evaluation
    from graft.query.project import Site

    try:
        site = Site.open(start, config_file)
        head = site.repository.resolve("HEAD")
    except GraftError:  # naming the fault is for `graft doctor`
        return []
    return [
        {"name": name, "commit": head, "timestamp": result.metadata["timestamp"]}
        | ({"data": jsonio.Verbatim(result.json)} if len(result.json) <= _LARGEST_RESULT else {})
        for name, result in evaluation.cached(site, head).items()
    ]
