"""Find a stored result for a request. `is_valid` alone decides whether one may be used."""

import time
from collections.abc import Iterator
from dataclasses import replace

from graft.cache.entry import WORKTREE, Metadata, Result
from graft.cache.keys import Key
from graft.fastpath import dependencies
from graft.query import explain_miss
from graft.query.project import Project
from graft.query.subject import Request, Subject


def is_valid(stored: Metadata, key: Key, subject: Subject) -> bool:
    """Return whether a stored result is what running the query now would give."""
    if subject.scan and subject.scan.error:
        return False
    if stored.definition != key.definition.digest or stored.tree != key.tree:
        return False
    if stored.commit_hash != key.commit and (key.inputs is None or stored.inputs != key.inputs):
        return False
    if subject.isolated and stored.ran != WORKTREE:
        return False
    if (ttl := key.query.ttl) is None:
        return True
    # More time left than the ttl allows means that the clock was set back.
    return ttl > 0 and 0 < stored.expires_at - time.time() <= ttl + 1


def lookup(project: Project, request: Request) -> Result | None:
    cache, query = project.cache, request.query
    for key, name in candidates(request):
        result = cache.read(query.name, name)
        if result is None or not is_valid(result.metadata, key, request.subject):
            continue
        if query.ttl:
            dependencies.expire_at(result.metadata.expires_at)
        if project.reporter.verbose:
            project.reporter.explain(f"{query.name}: hit: {explain_miss.why_hit(key, result)}")
        if result.metadata.commit_hash != key.commit:
            result = result._replace(metadata=result.metadata._replace(commit_hash=key.commit))
        if name != key.name:  # found by content, so store it under this commit too
            cache.write(query.name, key.name, result)
        return result
    return None


def candidates(request: Request) -> Iterator[tuple[Key, str]]:
    """Yield each key and entry name that the result may be stored under, the likeliest first."""
    keys = [request.key]
    if request.tree and not request.subject.isolated:
        # If the last run left files, its result is under the key of the tree that it started on.
        before = request.tree.before_last_run
        if before is not None and before != request.key.differences:
            keys.insert(0, replace(request.key, differences=before))
    for key in keys:
        yield key, key.name
        if name := key.content_name:
            yield key, name
