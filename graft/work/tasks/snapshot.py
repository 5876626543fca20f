"""Read all that decides the task graph: the state files, the plans, and git.

What is costly to find out is read only where the stored graph shows that it can matter.
"""

import time
from typing import NamedTuple

from graft.work.store import Store
from graft.work.tasks import plans, recording
from graft.work.tasks.claims import Remembered
from graft.work.tasks.copies import TickSearch
from graft.work.tasks.graph import CURRENT, GRAPH, CurrentTask, GraphFile, Task, retired_in
from graft.work.tasks.plans import Plans
from graft.work.tasks.ticks import Ticks


class Snapshot(NamedTuple):
    """Plain data, which nothing changes once it is read."""

    now: float
    file: GraphFile
    current: CurrentTask
    plans: Plans
    ticks: dict[str, Ticks]  # by change; outside git there are none
    remembered: dict[str, Remembered]  # by change, if its plan has a task that `file` lacks


def read(store: Store) -> Snapshot:
    found = plans.read(store)
    # Files are written in this order, so the next command completes a claim that is cut short.
    current, file = store.open(CURRENT), store.open(GRAPH)
    remembered = {
        change: recording.recall(store, found, change)
        for change, plan in found.checklists.items()
        if not all(isinstance(file.tasks.get(f"{change}/{label}"), dict) for label in plan.items)
    }
    return Snapshot(time.time(), file, current, found, _ticks(store, found, file), remembered)


def _ticks(store: Store, found: Plans, file: GraphFile) -> dict[str, Ticks]:
    if not store.location.repository or not found.checklists:
        return {}
    marked: dict[str, list[Task]] = {change: [] for change in found.checklists}
    for id, fields in (*file.tasks.items(), *retired_in(file).items()):
        if isinstance(fields, dict) and ("ticked_on" in fields or "reopened" in fields):
            marked.get(id.partition("/")[0], []).append(Task.of(fields))
    search = TickSearch(store, found)
    return {change: search.ticks(change, tasks) for change, tasks in marked.items()}
