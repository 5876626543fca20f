"""Read workflows: one file each, whether graft wrote it or someone did by hand."""

from __future__ import annotations

import os
import re
import time
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from graft.errors import GraftError
from graft.system import files, times
from graft.work import names
from graft.work.store import ABSENT, RESERVED, Record, Store, Unreadable, strings

_MEANING = {
    "in_progress": ("in_progress", "inprogress", "active", "running", "started", "working"),
    "paused": ("paused", "waiting", "on_hold", "interrupted"),
    "completed": ("completed", "complete", "done", "finished", "success"),
    "error": ("error", "failed", "failure"),
}
_MARKS = ("phase_status", "current_phase", "currentPhase", "total_phases", "next_steps")
_HINTS = ("started_at", "last_update", "plan_file", "phases_completed", "phases_pending", "agents")
ARCHIVED = re.compile(r"(.+)-(\d{8}-\d{6})\.json")


def meaning(text: object) -> str | None:
    word = re.sub(r"[\s-]+", "_", str(text).strip().lower())
    return next((status for status, words in _MEANING.items() if word in words), None)


def is_workflow(value: object) -> bool:
    if not isinstance(value, dict):
        return False
    if isinstance(value.get("workflow"), str) or any(mark in value for mark in _MARKS):
        return True
    # All kinds of data have a status such as "active" or "success", so that alone is too little.
    status = value.get("status")
    return isinstance(status, str) and (
        status in ("in_progress", "paused")
        or any(hint in value for hint in _HINTS)
        or (len(value) == 1 and meaning(status) is not None)
    )


def whole(value: object) -> int | None:
    match = re.fullmatch(r"(?:phase\s*)?([0-9]{1,9})(?:\.0)?", str(value).strip().lower())
    return int(match[1]) if match else None


@dataclass
class Workflow:
    name: str
    file: str  # within the state directory
    record: Record
    modified: float = field(default_factory=time.time)

    @property
    def phase(self) -> Any:
        written = self.record.get("current_phase", self.record.get("currentPhase"))
        return written if whole(written) is None else whole(written)

    @property
    def phases(self) -> int | None:
        return whole(self.record.get("total_phases", self.record.get("totalPhases")))

    @property
    def status(self) -> str:
        """One of the four known ones, or the file's own words."""
        if written := self.record.get("status"):
            return meaning(written) or strings(written)[0]
        of_phase = meaning(self.record.get("phase_status"))
        more_to_come = (whole(self.phase) or 0) < (self.phases or 0)
        return (
            of_phase
            if of_phase and not (of_phase == "completed" and more_to_come)
            else "in_progress"
        )

    @property
    def updated(self) -> float:
        return times.moment(self.record.get("last_update")) or self.modified

    def view(self) -> Record:
        """The file's fields, with the usual ones in their usual form."""
        context = self.record.get("context")
        return self.record | {
            "name": self.name,
            "workflow": self.record.get("workflow") or self.name,
            "status": self.status,
            "current_phase": self.phase,
            "total_phases": self.phases,
            "last_update": times.stamp(self.updated),
            "next_steps": strings(self.record.get("next_steps")),
            "context": {} if context is None else context,
        }


def load(store: Store, name: str, file: str) -> Workflow | None:
    found = store.read(file)
    if found is ABSENT:
        return None
    if not is_workflow(found):
        raise NotAWorkflow(
            f"{store.path(file)} holds something that is no workflow", "Choose another name."
        )
    return Workflow(name, file, found, os.stat(store.path(file)).st_mtime)


class NotAWorkflow(GraftError):
    """Someone's data, under a name that a workflow could have."""


def every(store: Store, archived: bool = False) -> Iterator[Workflow]:
    folder = "archive/" if archived else ""
    for file in files.names_in(store.path(folder)):
        stem = file.removesuffix(".json")
        if stem == file or file.startswith(".") or (stem in RESERVED and not archived):
            continue
        name = match[1] if archived and (match := ARCHIVED.fullmatch(file)) else stem
        try:
            if workflow := load(store, name, folder + file):
                yield workflow
        except NotAWorkflow:
            store.find("other", folder + file, "not a workflow; left as it is", mendable=False)
        except Unreadable as error:
            store.find("unreadable", folder + file, error.cause, mendable=False)


def get(store: Store, name: str) -> Workflow:
    if workflow := load(store, name, f"{names.check(name, 'workflow', RESERVED)}.json"):
        return workflow
    past = map(ARCHIVED.fullmatch, files.names_in(store.path("archive")))
    if any(match and match[1] == name for match in past):
        remedy = f"See it with `graft workflow show {name} --archived`."
        raise GraftError(f"the workflow '{name}' is archived", remedy)
    raise names.unknown("workflow", name, [each.name for each in every(store)])
