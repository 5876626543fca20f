"""Start, update and finish workflows."""

import os
import time
from dataclasses import dataclass, field
from typing import Any

from graft.errors import GraftError
from graft.system import times
from graft.work import checkpoints, names
from graft.work.store import RESERVED, Record, Store, listed, records
from graft.work.workflows import Workflow, load, meaning, whole

COMPLETION: tuple[str, Record] = "last-completion.json", {"command": None}
_STAMP = "%Y%m%d-%H%M%S"


@dataclass
class Update:
    status: str | None = None
    phase: int | None = None
    next_steps: list[str] | None = None
    context: dict[str, Any] = field(default_factory=dict)
    agents: dict[str, str] = field(default_factory=dict)


def start(store: Store, name: str, phases: int | None, extra: Record, first: Update) -> Workflow:
    file = f"{names.check(name, 'workflow', RESERVED)}.json"
    if old := load(store, name, file):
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
    status = meaning(status) or status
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
    reached = whole(workflow.phase) or 0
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
        target = f"archive/{workflow.name}-{time.strftime(_STAMP, time.gmtime(moment))}.json"
        if not os.path.lexists(store.path(target)):
            store.remove(workflow.file, to=target)
            return target
        moment += 1
