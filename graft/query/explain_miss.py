"""Explain why a lookup was a miss or a hit, for `graft state query -v` and for errors."""

import contextlib
from typing import Any

from graft.cache.entry import IN_PLACE, Result, read_metadata
from graft.cache.keys import Key
from graft.errors import NotCached, RepositoryError, Unmeasured
from graft.git import commits
from graft.query.project import Project
from graft.query.subject import Request
from graft.system.text import brief_list


def remember_run(project: Project, request: Request, result: Result) -> None:
    """Note what a run depended on, so that the next miss can be compared with it."""
    run = {
        "last_updated": result.metadata.timestamp,
        "commit": request.key.commit,
        "definition": request.key.definition.components,
        "changes": [change.path for change in request.changes[:100]],
    }
    project.cache.record_run(request.query.name, run)


def why_hit(key: Key, result: Result) -> str:
    metadata = result.metadata
    subject = f"commit {metadata.commit_hash[:7]}"
    if key.differences:
        subject += " with the same changes"
    if metadata.commit_hash != key.commit:
        subject += ", which has the same inputs,"
    return f"cached for {subject} at {metadata.timestamp} ({metadata.ran})"


def not_cached(project: Project, request: Request) -> NotCached:
    """Return the error for a miss when no command may run."""
    name = request.query.name
    cause = f"no cached result of '{name}' for {_subject(request)}"
    if _ran_in_place(project, request):
        return NotCached(
            f"{cause}: the one there ran in place, so it cannot be compared",
            "A run in place sees ignored files and skips `setup`. Run this once without --cached "
            f"to measure in a worktree, or file a report with `graft state record {name}`.",
        )
    return NotCached(cause)


def unmeasured(project: Project, request: Request) -> Unmeasured:
    """Return the error for a miss of a query that has no command."""
    name, key = request.query.name, request.key
    cause = f"no record of '{name}' for {_subject(request)}"
    if key.differences:
        return Unmeasured(cause, "Records are of commits: commit your changes, or ask about HEAD.")
    if stored := read_metadata(project.cache.path(name, key.name)):
        same = stored.definition == key.definition.digest
        cause += ": its ttl has expired" if same else ": its definition has changed since"
    return Unmeasured(cause, f"Make one with `graft state record {name}`, or `graft state pull`.")


def _subject(request: Request) -> str:
    if not request.key.differences:
        return f"commit {request.key.commit[:7]}"
    return "what is staged" if request.subject.staged else "the working tree"


def _ran_in_place(project: Project, request: Request) -> bool:
    """Return whether a result was passed over only because it ran in place."""
    key = request.key
    return request.subject.isolated and any(
        (stored := read_metadata(project.cache.path(key.query.name, name)))
        and (stored.definition, stored.ran) == (key.definition.digest, IN_PLACE)
        and not stored.expired
        for name in filter(None, (key.name, key.content_name))
    )


def why(project: Project, request: Request) -> str:
    query, key = request.query, request.key
    if query.ttl == 0:
        return "its ttl is 0"
    for name in filter(None, (key.name, key.content_name)):
        stored = read_metadata(project.cache.path(query.name, name))
        if stored and stored.definition == key.definition.digest and stored.expires:
            return f"its ttl expired at {stored.expires}"
    if _ran_in_place(project, request):
        return "the cached result ran in place, so it cannot be compared"
    last, now, reasons = project.cache.last_runs().get(query.name), key.definition.components, []
    if isinstance(last, dict) and isinstance(then := last.get("definition"), dict):
        if changed := [name for name in now | then if now.get(name) != then.get(name)]:
            reasons.append(f"the definition changed: {brief_list(changed)}")
        if changed := _changed_inputs(project, request, last):
            reasons.append(f"inputs changed since the last run: {brief_list(changed)}")
    if paths := sorted({change.path for change in request.changes}):
        subject = "inputs differ" if key.inputs else "the working tree differs"
        reasons.append(f"{subject} from HEAD: {brief_list(paths)}")
    return "; ".join(reasons) or f"no result for {_subject(request)}"


def _changed_inputs(project: Project, request: Request, last: dict[str, Any]) -> list[str]:
    if (inputs := project.definitions.inputs(request.query)) is None:
        return []
    paths = set(map(str, last.get("changes", ()))) - {change.path for change in request.changes}
    with contextlib.suppress(RepositoryError):
        old, new = str(last.get("commit")), request.subject.staged or request.key.commit
        paths.update(commits.changed_paths(project.repository, old, new))
    return sorted(filter(inputs.matches, paths))
