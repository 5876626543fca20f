"""Import results that were computed elsewhere: pulled from a remote, or sent by a cluster."""

import contextlib
import os
from typing import Literal

from graft.cache import keys
from graft.cache.entry import COMPARABLE, Metadata, Result, read_metadata
from graft.config import Query
from graft.errors import GraftError
from graft.query import checkout_path, explain_miss, lookup
from graft.query.evaluation import CACHED_ONLY, Evaluation
from graft.query.project import Project
from graft.query.subject import Subject


def is_shareable(metadata: Metadata) -> bool:
    """Return whether a result is unexpired, of a whole commit, and not from a run in place."""
    whole = metadata.dirty is False and not (metadata.tree or metadata.incomplete)
    return whole and not metadata.expired and metadata.ran in COMPARABLE


def import_result(
    project: Project, query: Query, result: Result, isolated: bool = False
) -> Literal["pulled", "present", "unusable"]:
    """Store a result unless a valid one is cached. Import parts before the queries that use them.

    With `isolated`, the result also replaces one from a run in place.
    """
    metadata, cache = result.metadata, project.cache
    subject = Subject(metadata.commit_hash, isolated=isolated)
    try:
        request = Evaluation(project, subject, CACHED_ONLY).request(query)
    except GraftError:
        return "unusable"
    definition, name = request.key.definition.digest, request.key.name
    if definition != metadata.definition or query.ttl == 0 or not is_shareable(metadata):
        return "unusable"
    if checkout_path.names_a_worktree(result):
        return "unusable"
    # The commit may not be fetched yet, so the digest of its inputs comes from the result.
    content = query.inputs and metadata.inputs and keys.content_name(definition, metadata.inputs)
    twin = read_metadata(cache.path(query.name, content)) if content else None
    twin = twin if twin and is_shareable(twin) else None
    may_be_cached = (twin and not twin.pulled) or os.path.lexists(cache.path(query.name, name))
    with contextlib.suppress(GraftError):
        cached = may_be_cached and lookup.lookup(project, request)
        if cached and not cached.metadata.incomplete:
            return "present"
    if not cache.write(query.name, name, result):
        return "present"
    if content and not twin:
        cache.write(query.name, content, result)
    explain_miss.remember_run(project, request, result)
    return "pulled"
