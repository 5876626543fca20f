"""Workflows: one file each, whether graft wrote it or someone did by hand."""

from __future__ import annotations

import contextlib
import os
import re
import time
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from graft import files, jsonio, times
from graft.errors import GraftError
from graft.work import checkpoints, names
from graft.work.store import ABSENT, RESERVED, Record, Store, Unreadable, listed, records, strings

_MEANING = {
    "in_progress": ("in_progress", "inprogress", "active", "running", "started", "working"),
    "paused": ("paused", "waiting", "on_hold", "interrupted"),
    "completed": ("completed", "complete", "done", "finished", "success"),
    "error": ("error", "failed", "failure"),
}
_MARKS = ("phase_status", "current_phase", "currentPhase", "total_phases", "next_steps")
_HINTS = ("started_at", "last_update", "plan_file", "phases_completed", "phases_pending", "agents")
COMPLETION: tuple[str, Record] = "last-completion.json", {"command": None}
ARCHIVED = re.compile(r"(.+)-(\d{8}-\d{6})\.json")
STAMP = "%Y%m%d-%H%M%S"


def _meaning(text: object) -> str | None:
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
        or (len(value) == 1 and _meaning(status) is not None)
    )


def _whole(value: object) -> int | None:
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
        return written if _whole(written) is None else _whole(written)

    @property
    def phases(self) -> int | None:
        return _whole(self.record.get("total_phases", self.record.get("totalPhases")))

    @property
    def status(self) -> str:
        """One of the four known ones, or the file's own words."""
        if written := self.record.get("status"):
            return _meaning(written) or strings(written)[0]
        of_phase = _meaning(self.record.get("phase_status"))
        more_to_come = (_whole(self.phase) or 0) < (self.phases or 0)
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


def _load(store: Store, name: str, file: str) -> Workflow | None:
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
    folder = "archive/" * archived
    for file in files.names_in(store.path(folder)):
        stem = file.removesuffix(".json")
        if stem == file or file.startswith(".") or (stem in RESERVED and not archived):
            continue
        name = match[1] if archived and (match := ARCHIVED.fullmatch(file)) else stem
        try:
            if workflow := _load(store, name, folder + file):
                yield workflow
        except NotAWorkflow:
            store.find("other", folder + file, "not a workflow; left as it is", mendable=False)
        except Unreadable as error:
            store.find("unreadable", folder + file, error.cause, mendable=False)


def get(store: Store, name: str) -> Workflow:
    if workflow := _load(store, name, f"{names.check(name, 'workflow', RESERVED)}.json"):
        return workflow
    past = map(ARCHIVED.fullmatch, files.names_in(store.path("archive")))
    if any(match and match[1] == name for match in past):
        remedy = f"See it with `graft workflow show {name} --archived`."
        raise GraftError(f"the workflow '{name}' is archived", remedy)
    raise names.unknown("workflow", name, [each.name for each in every(store)])


@dataclass
class Update:
    status: str | None = None
    phase: int | None = None
    next_steps: list[str] | None = None
    context: dict[str, Any] = field(default_factory=dict)
    agents: dict[str, str] = field(default_factory=dict)


def start(store: Store, name: str, phases: int | None, extra: Record, first: Update) -> Workflow:
    file = f"{names.check(name, 'workflow', RESERVED)}.json"
    if old := _load(store, name, file):
        if old.status != "completed":
            raise GraftError(
                f"the workflow '{name}' already exists, and is {old.status}",
                f"Go on with `graft workflow resume {name}`, or finish it first.",
            )
        archive(store, old)
    now = times.stamp()
    record = {
        "workflow": name,
        "status": "in_progress",
        "phase_status": "in_progress",
        "current_phase": 1,
        "total_phases": phases,
        "started_at": now,
        "last_update": now,
        "next_steps": [],
        "context": {},
        **{key: value for key, value in extra.items() if value is not None},
        "start_commit": checkpoints.take(store.place)["commit"],
    }
    first.phase = 1
    return update(store, Workflow(name, file, record), first)


def update(store: Store, workflow: Workflow, change: Update) -> Workflow:
    """Apply the change, and make this moment the checkpoint."""
    record = workflow.record
    wanted = {"context": (dict, change.context), "agents": (list, change.agents)}
    for key, (kind, needed) in wanted.items():
        if needed and not isinstance(record.get(key), kind):
            if record.get(key) is not None:
                kept = store.keep(store.path(workflow.file), "kept")
                store.find("replaced", workflow.file, f"its own form of `{key}` is kept in {kept}")
            record[key] = kind()
    status = change.status or ("in_progress" if change.phase is not None else None)
    if change.phase is not None:
        _move_to(workflow, change.phase)
    if status:
        record["status"] = record["phase_status"] = status
    if change.next_steps is not None:
        record["next_steps"] = [step for step in change.next_steps if step]
    if change.context:
        record["context"].update(change.context)
    for name, state in change.agents.items():
        _set_agent(record, name, state)
    record.update(last_update=times.stamp(), **checkpoints.take(store.place))
    store.write(workflow.file, record)
    return workflow


def _move_to(workflow: Workflow, phase: int) -> None:
    record, total = workflow.record, workflow.phases
    if total is not None and phase > total:
        raise GraftError(f"the workflow '{workflow.name}' has {total} phases, so no phase {phase}")
    record["current_phase"] = phase
    if "currentPhase" in record:
        record["currentPhase"] = phase
    _list_phases(record, range(1, phase), range(phase + 1, (total or 0) + 1))


def _list_phases(record: Record, completed: range, pending: range) -> None:
    for key, phases in (("phases_completed", completed), ("phases_pending", pending)):
        numbered = all(type(each) is int for each in listed(record.get(key)))
        if numbered and len(phases) <= 1000:  # lists in someone's own words stay
            record[key] = list(phases)


def _set_agent(record: Record, name: str, status: str) -> None:
    status = _meaning(status) or status
    agent = next((each for each in records(record["agents"]) if each.get("name") == name), None)
    if agent is None:
        record["agents"].append(agent := {"name": name, "status": status, "started": None})
    if status != "pending":
        agent["started"] = agent.get("started") or times.stamp()
    agent.update(status=status, completed=times.stamp() if status == "completed" else None)
    states = [each.get("status") for each in records(record["agents"])]
    record["agents_total"] = len(states)
    for state in ("completed", "in_progress", "pending"):
        record[f"agents_{state}"] = states.count(state)


def finish(
    store: Store, workflow: Workflow, summary: str | None, failed: bool, discard: bool
) -> Record:
    """Write last-completion.json and archive. After a kill, finishing again does the rest."""
    record, now = workflow.record, time.time()
    reached = _whole(workflow.phase) or 0
    done = max(reached - 1, 0) if failed else workflow.phases or reached
    commits, changed = checkpoints.work_since(store.place, record)
    context = record.get("context")
    completion = {
        "command": record.get("workflow") or workflow.name,
        "status": "error" if failed else "success",
        "duration_ms": max(
            round((now - (times.moment(record.get("started_at")) or now)) * 1000), 0
        ),
        "completed_at": times.stamp(now),
        "summary": summary or record.get("description") or "",
        "phases_completed": done,
        "files_modified": len(listed(record.get("files_modified"))) if changed is None else changed,
        "commits_created": commits,
    }
    if isinstance(context, dict) and "tests_passed" in context:
        completion["tests_passed"] = context["tests_passed"]
    last = store.open(*COMPLETION)
    last.pop("tests_passed", None)
    last.update(completion)
    store.commit()
    if not failed:
        _list_phases(record, range(1, done + 1), range(0))
    update(store, workflow, Update(status="error" if failed else "completed"))
    if discard:
        store.remove(workflow.file)
    else:
        archive(store, workflow)
    return completion


def archive(store: Store, workflow: Workflow) -> str:
    moment = int(time.time())
    while True:
        target = f"archive/{workflow.name}-{time.strftime(STAMP, time.gmtime(moment))}.json"
        if not os.path.lexists(store.path(target)):
            store.remove(workflow.file, to=target)
            return target
        moment += 1


def typed(text: str) -> Any:
    """The value of KEY=VALUE: JSON if it is that and loses nothing by it, else the text."""
    with contextlib.suppress(ValueError):
        value = jsonio.loads_to_rewrite(text.encode())
        if isinstance(value, dict | list | str):
            return value
        if not isinstance(value, jsonio.Verbatim) and jsonio.dumps(value).decode() == text:
            return value
    return text
