"""Decide whether what was measured may be stored, and whether what is stored may be used.

Every command and the API reach these rules, for results and for the values of files alike.
"""

import time

from graft.cache.entry import COMPARABLE, Result
from graft.cache.keys import Definition, Key
from graft.config import Query
from graft.git.checkout import submodules
from graft.query import old_entries
from graft.query.project import Project
from graft.query.subject import Subject


def still_holds(
    project: Project, query: Query, parts: dict[str, Result], definition: Definition
) -> bool:
    """Return whether the definition that something was measured under is still the query's."""
    return project.definitions.resolve(query, parts) == definition


def is_valid(project: Project, result: Result, key: Key, subject: Subject) -> bool:
    """Return whether a stored result is what running the query now would give."""
    stored, query = result.metadata, key.query
    if subject.scan and subject.scan.error:
        return False
    if stored.definition != key.definition.digest or stored.tree != key.tree:
        return False
    if stored.commit_hash != key.commit and (key.inputs is None or stored.inputs != key.inputs):
        return False
    if subject.isolated and stored.ran not in COMPARABLE:
        return False
    if old_entries.may_be_wrong(project, result, key):
        return False
    if stored.missing and any(
        submodules.is_available(project.repository, *each) for each in stored.missing.items()
    ):
        return False
    if query.ttl is None:
        return True
    # More time left than the ttl allows means that the clock was set back.
    return query.ttl > 0 and 0 < stored.expires_at - time.time() <= query.ttl + 1
