"""Compare the repository with a workflow's checkpoint: where HEAD was at its last update."""

import contextlib
import os

from graft.errors import RepositoryError
from graft.git import branches, commits, trees
from graft.git.repository import Repository
from graft.system import times
from graft.system.text import plural, printable
from graft.work.location import Location
from graft.work.records import Json
from graft.work.workflows.workflow import Workflow, WorkflowFile, WorkflowView


def head(location: Location) -> tuple[str | None, str | None]:
    """Return the commit and the branch that are checked out."""
    return branches.head(location.repository) if location.repository else (None, None)


def _checkout(location: Location, record: WorkflowFile) -> Repository | None:
    """Open the checkout that the workflow was last updated in, or else the caller's."""
    there = record.checkpoint_in
    if isinstance(there, str) and there != location.checkout and os.path.lexists(f"{there}/.git"):
        with contextlib.suppress(RepositoryError):
            return Repository.discover(there)
    return location.repository


def view_with_movement(location: Location, workflow: Workflow) -> WorkflowView:
    view = workflow.view()
    view.moved = movement(location, workflow.record)
    return view


def movement(location: Location, record: WorkflowFile) -> Json | None:
    """Describe how HEAD has moved, or return None if there is no checkpoint."""
    repository, then = _checkout(location, record), record.commit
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


def work_since_start(location: Location, record: WorkflowFile) -> tuple[int, int | None]:
    """Count the commits made since the workflow started, and the files that differ from then."""
    from graft.git.changes import Kind
    from graft.git.scan import Scanner

    if (repository := _checkout(location, record)) is None:
        return 0, None
    try:
        tip, start = repository.resolve("HEAD"), record.start_commit
        if "start_commit" not in record:  # written by hand: go by the clock
            if (began := times.moment(record.started_at)) is None:
                return 0, None
            earlier = (each.id for each in commits.walk(repository, [tip]) if each.time < began)
            start = next(earlier, None)
        start = repository.resolve(printable(str(start))) if start else None
        count = sum(1 for _ in commits.walk(repository, [tip], start, all_parents=True))
        changed = set(trees.changed_paths(repository, start, tip))
        if repository.root:
            changed.update(Scanner().scan(repository).paths(Kind.STAGED, Kind.EDITED))
    except RepositoryError:
        return 0, None
    return count, len(changed)
