"""Where the repository stood at a workflow's last update, and how it has moved since."""

import contextlib
import os

from graft.errors import RepositoryError
from graft.git import branches, commits, trees
from graft.git.repository import Repository
from graft.system import times
from graft.system.text import plural, printable
from graft.work.place import Place
from graft.work.store import Record


def take(place: Place) -> Record:
    commit, branch = branches.head(place.repository) if place.repository else (None, None)
    return {"commit": commit, "branch": branch, "checkpoint_in": place.here}


def _checkout(place: Place, record: Record) -> Repository | None:
    """The checkout that the workflow was last updated in, if it is still there."""
    there = record.get("checkpoint_in")
    if isinstance(there, str) and there != place.here and os.path.lexists(f"{there}/.git"):
        with contextlib.suppress(RepositoryError):
            return Repository.discover(there)
    return place.repository


def movement(place: Place, record: Record) -> Record | None:
    """None if there is no checkpoint to compare with."""
    repository, then = _checkout(place, record), record.get("commit")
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
    if "branch" in record and record["branch"] != branch:
        words += f"; now on {branch or 'no branch'}, not {record['branch'] or 'detached'}"
    if repository.root != place.here:
        words += f" (in {repository.root})"
    return {"commits": ahead, "dropped": behind, "commit": now, "branch": branch, "summary": words}


def work_since(place: Place, record: Record) -> tuple[int, int | None]:
    """How many commits were made since the start, and how many files differ from then."""
    from graft.git import status

    repository = _checkout(place, record)
    if repository is None:
        return 0, None
    try:
        head, start = repository.resolve("HEAD"), record.get("start_commit")
        if "start_commit" not in record:  # written by hand: go by the clock
            began = times.moment(record.get("started_at"))
            if began is None:
                return 0, None
            earlier = (each.id for each in commits.walk(repository, [head]) if each.time < began)
            start = next(earlier, None)
        start = repository.resolve(printable(str(start))) if start else None
        count = sum(1 for _ in commits.walk(repository, [head], start, all_parents=True))
        changed = set(trees.changed_paths(repository, start, head))
        if repository.root:
            changed.update(status.scan(repository).paths(status.Kind.STAGED, status.Kind.EDITED))
    except RepositoryError:
        return 0, None
    return count, len(changed)
