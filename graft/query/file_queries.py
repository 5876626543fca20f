"""Open a project's per-file queries, and answer them about one subject."""

import contextlib
import functools
from collections.abc import Collection

from graft.cache.entry import WORKTREE
from graft.config import Query
from graft.fastpath import dependencies
from graft.git.drafts import Drafts
from graft.git.repository import Repository
from graft.per_file.measurers import count
from graft.per_file.measurers.base import Measurer, Workers
from graft.per_file.measurers.match import MatchCount
from graft.per_file.store import Scope, ValueStore
from graft.per_file.sweep import FileQuery
from graft.per_file.tally import Tally
from graft.query import shaping, validity
from graft.query.project import Project
from graft.query.results import Doubt, Run
from graft.query.subject import Request

_COUNTS: dict[str, type[Measurer]] = {
    "files": count.FileCount,
    "bytes": count.ByteCount,
    "lines": count.LineCount,
}


def measurer_of(
    project: Project, query: Query, drafts: Repository | None = None, verbatim: Collection[str] = ()
) -> Measurer:
    """Return the measurer that a query names, for the project's commits or for `drafts`."""
    repository = drafts or project.repository
    if not query.each:
        return _COUNTS.get(query.counted, MatchCount)(repository, query, project.prefix)
    from graft.per_file.measurers.each.measurer import EachMeasurer
    from graft.query.command.each import EachTool

    return EachMeasurer(repository, query, project.prefix, EachTool(project, query), verbatim)


def store_of(project: Project, query: Query, draft: bool = False) -> ValueStore:
    before = validity.conditions_of_values(project, query)
    changed = functools.partial(validity.broken, project, query, before)
    scope = Scope(before.definition, validity.variant_of_values(project, query), changed)
    return ValueStore(project.cache, query, scope, project.reporter, draft)


def open_query(project: Project, query: Query, draft: bool = False) -> FileQuery:
    return FileQuery(measurer_of(project, query), store_of(project, query, draft))


def run_of(project: Project, query: Query, tally: Tally) -> Run:
    """Return the sum of a tally as a query's data. Raises the error of a file with no value."""
    data = shaping.finish(query, project.definitions.schema(query), tally.to_json())
    done = Run(data, False, WORKTREE, cached=tally.cached)
    if not tally.disturbed:
        return done
    project.reporter.warn(f"the result of '{query.name}' is not cached: a file changed meanwhile")
    return done._replace(doubt=Doubt.CHANGED)


def tally_of(
    project: Project, request: Request, workers: Workers | None, refresh: bool = False
) -> Tally:
    """Return the values of all the files of a request's subject. The next call may change them."""
    query, subject, scan = request.query, request.subject, request.subject.scan
    if scan and scan.error:
        raise scan.error
    if subject.staged:
        return open_query(project, query, draft=True).tally_at(subject.staged, workers, refresh)
    if not (scan and request.changes):
        used = project.file_queries.pop(query.name, None)  # no other thread gets it meanwhile
        if used is None or used.store.scope.changed():
            used = open_query(project, query)
        tally = used.tally_at(subject.commit, workers, refresh)
        project.file_queries[query.name] = used
        return tally
    paths = {change.path for change in request.changes}
    with contextlib.closing(Drafts(repository := project.repository.reopen())) as drafts:
        draft = drafts.of_working_tree(scan, paths, verbatim=bool(query.each))
        disturbed = any(
            dependencies.signature_of(f"{repository.root}/{path}") != scan.signatures[path]
            for path in paths & scan.signatures.keys()
        )
        measurer = measurer_of(project, query, repository, verbatim=paths)
        drafted = FileQuery(measurer, store_of(project, query, draft=True))
        tally = drafted.tally_at(draft, workers, refresh)
    if disturbed:
        dependencies.mark_uncacheable()
    tally.disturbed = disturbed
    return tally
