"""Read a workflow's file, whether graft wrote it or someone did by hand."""

import contextlib
import os
import re
import time
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from graft.errors import GraftError, RepositoryError
from graft.git import branches, commits
from graft.git.repository import Repository
from graft.system import times
from graft.system.text import plural
from graft.work import names
from graft.work.location import Location
from graft.work.records import Json, Record, as_strings
from graft.work.store import ABSENT, Store
from graft.work.workflows.status import PHASE_FIELDS, known_status, of_workflow, phase_number

RESERVED = ("last-completion", "current-task", "dependency-graph", "feedback-log", "worktrees")
ARCHIVED = re.compile(r"(.+)-(\d{8}-\d{6})\.json")
# Fields that make a file a workflow: the marks on their own, the hints together with a status.
_MARKS = ("phase_status", "current_phase", "currentPhase", "total_phases", "next_steps")
_HINTS = ("started_at", "last_update", "plan_file", "phases_completed", "phases_pending", "agents")


class WorkflowFile(Record):
    workflow: str | None = None
    status: str | None = None
    phase_status: str | None = None
    current_phase: int | None = None
    total_phases: int | None = None
    currentPhase: int | None = None
    totalPhases: int | None = None
    started_at: str | None = None
    last_update: str | None = None
    next_steps: list[str] | None = None
    context: Any = None
    description: str | None = None
    plan_file: str | None = None
    files_modified: list[str] | None = None
    agents: Any = None
    start_commit: str | None = None
    commit: str | None = None  # this and the next two are the checkpoint
    branch: str | None = None
    checkpoint_in: str | None = None


class WorkflowView(WorkflowFile):
    name: str
    next_steps: list[str]
    moved: Json | None = None  # how HEAD has moved since the checkpoint


class NotAWorkflow(GraftError):
    """A file holds other data under a name that a workflow could have."""


@dataclass
class Workflow:
    name: str
    file: str  # within the state directory
    record: WorkflowFile
    modified: float = field(default_factory=time.time)

    @property
    def phase(self) -> Any:
        found = map(vars(self.record).get, PHASE_FIELDS)
        written = next((each for each in found if each is not None), None)
        return written if phase_number(written) is None else phase_number(written)

    @property
    def total_phases(self) -> int | None:
        record = self.record
        return phase_number(record.total_phases if "total_phases" in record else record.totalPhases)

    @property
    def status(self) -> str:
        return of_workflow(vars(self.record), self.phase, self.total_phases)

    @property
    def updated(self) -> float:
        return times.moment(self.record.last_update) or self.modified

    def checkout(self, location: Location) -> Repository | None:
        """Open the checkout that the workflow was last updated in, or else the caller's."""
        root = self.record.checkpoint_in
        if isinstance(root, str) and root != location.checkout and os.path.lexists(f"{root}/.git"):
            with contextlib.suppress(RepositoryError):
                return Repository.discover(root)
        return location.repository

    def view(self, location: Location | None = None) -> WorkflowView:
        """Return a normalised copy of the file's fields. With `location`, add how HEAD moved."""
        view = WorkflowView.of(vars(self.record).copy())
        view.name, view.workflow, view.status = self.name, view.workflow or self.name, self.status
        view.current_phase, view.total_phases = self.phase, self.total_phases
        view.last_update, view.next_steps = times.stamp(self.updated), as_strings(view.next_steps)
        view.context = {} if view.context is None else view.context
        if location:
            view.moved = _movement(location, self)
        return view


def _movement(location: Location, workflow: Workflow) -> Json | None:
    """Describe how HEAD has moved since the checkpoint, which the last update took."""
    record = workflow.record
    repository, then = workflow.checkout(location), record.commit
    if repository is None or not isinstance(then, str) or not then or not then.isprintable():
        return None
    now, branch = branches.head(repository)
    ahead = behind = None
    with contextlib.suppress(RepositoryError):
        ahead, behind = (0, 0) if now == then else commits.apart(repository, now or "HEAD", then)
    if ahead is None:
        words = f"commit {then[:7]} of the checkpoint is no longer in the repository"
    elif behind:
        words = f"HEAD has {plural(ahead, 'new commit')} and lacks {behind} of the checkpoint's"
    else:
        words = f"HEAD moved by {plural(ahead, 'commit')}" if ahead else "HEAD has not moved"
    if "branch" in record and record.branch != branch:
        words += f"; now on {branch or 'no branch'}, not {record.branch or 'detached'}"
    if repository.root != location.checkout:
        words += f" (in {repository.root})"
    return {"commits": ahead, "dropped": behind, "commit": now, "branch": branch, "summary": words}


def _is_workflow(value: Json) -> bool:
    if isinstance(value.get("workflow"), str) or any(mark in value for mark in _MARKS):
        return True
    if phase_number(value.get("phase")) is not None:
        return True
    # All kinds of data have a status such as "active" or "success", so that alone is too little.
    status = value.get("status")
    return isinstance(status, str) and (
        status in ("in_progress", "paused")
        or any(hint in value for hint in _HINTS)
        or (len(value) == 1 and known_status(status) is not None)
    )


def load(store: Store, name: str, file: str | None = None) -> Workflow | None:
    file = file or f"{names.check_file_name(name, 'workflow', RESERVED)}.json"
    if (found := store.read(file)) is ABSENT:
        return None
    path = store.path(file)
    if not isinstance(found, dict) or not _is_workflow(found):
        raise NotAWorkflow(f"{path} holds something that is no workflow", "Choose another name.")
    return Workflow(name, file, WorkflowFile.of(found), os.stat(path).st_mtime)


def load_all(store: Store, archived: bool = False) -> Iterator[Workflow]:
    folder = "archive/" if archived else ""
    for file in store.names_in(folder):
        stem = file.removesuffix(".json")
        if stem == file or file.startswith(".") or (stem in RESERVED and not archived):
            continue
        name = match[1] if archived and (match := ARCHIVED.fullmatch(file)) else stem
        try:
            with store.reporting_unreadable(folder + file):
                if workflow := load(store, name, folder + file):
                    yield workflow
        except NotAWorkflow:
            store.report("other", folder + file, "not a workflow; left as it is", mendable=False)


def get(store: Store, name: str) -> Workflow:
    if workflow := load(store, name):
        return workflow
    past = map(ARCHIVED.fullmatch, store.names_in("archive"))
    if any(match and match[1] == name for match in past):
        remedy = f"See it with `graft workflow show {name} --archived`."
        raise GraftError(f"the workflow '{name}' is archived", remedy)
    raise names.unknown_error("workflow", name, [each.name for each in load_all(store)])
