"""Explain why a lookup was a miss or a hit, for `graft state query -v`."""

import contextlib
from typing import Any

from graft.cache.entry import Result, read_metadata
from graft.cache.keys import Key
from graft.errors import RepositoryError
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


def why(project: Project, request: Request) -> str:
    query, key = request.query, request.key
    if query.ttl == 0:
        return "its ttl is 0"
    for name in filter(None, (key.name, key.content_name)):
        stored = read_metadata(project.cache.path(query.name, name))
        if stored and stored.definition == key.definition.digest and stored.expires:
            return f"its ttl expired at {stored.expires}"
    last, now, reasons = project.cache.last_runs().get(query.name), key.definition.components, []
    if isinstance(last, dict) and isinstance(then := last.get("definition"), dict):
        if changed := [name for name in now | then if now.get(name) != then.get(name)]:
            reasons.append(f"the definition changed: {brief_list(changed)}")
        if changed := _changed_inputs(project, request, last):
            reasons.append(f"inputs changed since the last run: {brief_list(changed)}")
    if paths := sorted({change.path for change in request.changes}):
        subject = "inputs differ" if key.inputs else "the working tree differs"
        reasons.append(f"{subject} from HEAD: {brief_list(paths)}")
    return "; ".join(reasons) or f"no result for commit {key.commit[:7]}"


def _changed_inputs(project: Project, request: Request, last: dict[str, Any]) -> list[str]:
    if (inputs := project.definitions.inputs(request.query)) is None:
        return []
    paths = set(map(str, last.get("changes", ()))) - {change.path for change in request.changes}
    with contextlib.suppress(RepositoryError):
        old, new = str(last.get("commit")), request.key.commit
        paths.update(commits.changed_paths(project.repository, old, new))
    return sorted(filter(inputs.matches, paths))
