"""Store a result that was measured elsewhere, as if the query's command had printed it."""

import contextlib
import time
from collections.abc import Sequence

from graft.cache import checkout_path
from graft.cache.entry import RECORDED, Result, read_metadata
from graft.config import Query
from graft.errors import GraftError, NotCached
from graft.git.status.changes import EDITS, ChangeKind
from graft.parsers.formats import Report
from graft.query import explain_miss, invalidation, result_paths, results, shaping
from graft.query.command import reports as parsing
from graft.query.evaluation import CACHED_ONLY, Evaluation
from graft.query.project import Project
from graft.query.results import Run
from graft.query.subject import Request, Subject, find_subject
from graft.system import jsonio, text, times

_CLOCK_SKEW = 60  # seconds


def record(
    project: Project, query: Query, revision: str | None, reports: Sequence[Report]
) -> Result:
    """File reports under a revision or, if no tracked file differs from it, under HEAD."""
    _require_recordable(project, query)
    subject = find_subject(project, revision, isolated=True)
    if subject.scan and (edited := subject.scan.paths(*EDITS)):
        raise GraftError(
            f"cannot record under HEAD, as tracked files differ from it: {text.brief_list(edited)}",
            "Commit or restore them. If the report is of a commit all the same, pass --commit REF.",
        )
    if subject.scan and (missing := subject.scan.paths(ChangeKind.MISSING)):
        project.reporter.warn(
            f"recording under HEAD although this checkout lacks {text.brief_list(missing, 3)}"
        )
    commit = Subject(subject.commit, isolated=True)
    try:
        request = Evaluation(project, commit, CACHED_ONLY).request(query)
    except NotCached as error:
        cause = f"cannot record '{query.name}' before the queries that it composes: {error.cause}"
        raise GraftError(cause, "Record them first, or measure them with `history`.") from None
    data = parsing.parse(query, reports, result_paths.for_subject(project, query, commit))
    run = Run(shaping.finish(query, project.definitions.schema(query), data), False, RECORDED)
    _warn_of_foreign_paths(project, query, commit, run.data)
    timestamp = _timestamp(project, request)
    invalidation.drop_for_refresh(project, request.key, [request.key.name])
    result = _store(project, request, run, timestamp)
    # The run that was measured may have left untracked files, such as the report itself. With
    # those, this very tree has a key of its own.
    for tree in (subject, subject._replace(isolated=False)) if subject.scan else ():
        with contextlib.suppress(NotCached):
            if (request := Evaluation(project, tree, CACHED_ONLY).request(query)).key.differences:
                _store(project, request, run, timestamp)
    return checkout_path.restore_root(result, project.definitions.checkout)


def _require_recordable(project: Project, query: Query) -> None:
    if query.per_file:
        raise GraftError(
            f"query '{query.name}' is measured file by file, so it cannot be recorded",
            "Record the report under a query of its own, with `source: recorded`.",
        )
    if not query.reads_tree:
        raise GraftError(
            f"query '{query.name}' only composes others, so there is nothing to record",
            f"Record its parts: {text.brief_list(list(query.compose))}.",
        )
    if query.ttl == 0:
        raise GraftError(f"query '{query.name}' has a ttl of 0, so a record would never be used")
    project.definitions.validate(query)


def _warn_of_foreign_paths(project: Project, query: Query, commit: Subject, data: bytes) -> None:
    """Warn if findings or coverage seem to be of another tree than the commit's."""
    if b'"findings"' not in data and b'"files"' not in data:
        return
    paths = result_paths.resolve(project, query, commit, jsonio.loads(data))
    tree = result_paths.for_subject(project, query, commit).tree
    if not (absent := sorted(path for path in paths if not tree.has(path))):
        return
    untracked = []
    if project.repository.root:
        scan = project.scanner.scan(project.repository)
        here = result_paths.for_subject(project, query, Subject(scan.commit, scan)).find_all(absent)
        untracked = sorted(set(scan.paths(ChangeKind.UNTRACKED)).intersection(here.values()))
    if untracked := [path for path in untracked if not tree.has(path)]:
        project.reporter.warn(
            f"the report names untracked files, which {commit.commit[:7]} does not have: "
            f"{text.brief_list(untracked, 3)}"
        )
    elif len(absent) == len(paths):
        project.reporter.warn(
            f"no path of the report is in {commit.commit[:7]}: {text.brief_list(absent, 3)}"
        )


def _timestamp(project: Project, request: Request) -> str:
    """Return the time now, or a second past the result that is replaced, as the later one wins."""
    now, key = time.time(), request.key
    names = filter(None, (key.name, key.content_name))
    replaced = (read_metadata(project.cache.path(request.query.name, name)) for name in names)
    moments = [times.moment(each.timestamp) or 0 for each in replaced if each]
    return times.stamp(max([now, *(each + 1 for each in moments if each < now + _CLOCK_SKEW)]))


def _store(project: Project, request: Request, run: Run, timestamp: str) -> Result:
    result, cache = results.of_run(project, request, run, [request.query]), project.cache
    result = result._replace(metadata=result.metadata._replace(timestamp=timestamp))
    for name in filter(None, (request.key.content_name, request.key.name)):
        if not cache.write(request.query.name, name, result):
            raise GraftError(
                f"nothing was recorded, as the cache at {cache.root} cannot be written",
                "Make it writable, or name another with GRAFT_CACHE_DIR.",
            )
    explain_miss.remember_run(project, request, result)
    return result
