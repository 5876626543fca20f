"""Answer a query about one subject as `{"total": ..., "by": {GROUP: ...}}`. That is not stored."""

from graft.cache.entry import Result, checksum
from graft.config import Query
from graft.query.evaluation import Evaluation, Options
from graft.query.groups import reports
from graft.query.groups.naming import GroupOf, grouper
from graft.query.project import Project
from graft.query.subject import find_staged, find_subject
from graft.system import jsonio


def answer(
    project: Project,
    name: str,
    revision: str | None,
    by: str,
    options: Options,
    staged: bool = False,
) -> Result:
    """Answer about a revision, what is staged or else the working tree."""
    query, group_of = project.config.query(name), grouper(project, by)
    if staged:
        subject = find_staged(project)
    else:
        subject = find_subject(project, revision, accepts_provisional=True)
    return grouped(project, Evaluation(project, subject, options), query, group_of)


def grouped(project: Project, evaluation: Evaluation, query: Query, group_of: GroupOf) -> Result:
    return grouped_with_empty(project, evaluation, query, group_of)[0]


def grouped_with_empty(
    project: Project, evaluation: Evaluation, query: Query, group_of: GroupOf
) -> tuple[Result, bytes]:
    """Return the grouped result, and the data that a group with no files would have in it."""
    reports.require_groupable(query)
    result = evaluation.answer(query)
    request, cached = evaluation.request(query), result.cached
    if query.per_file:
        from graft.per_file.measurers.base import Workers
        from graft.query import file_queries
        from graft.query.groups.sums import Shaper

        workers = None if evaluation.options.cached_only else Workers()
        tally = file_queries.tally_of(project, request, workers)
        in_groups = tally.grouped(group_of)
        shaper = Shaper(project, query)
        data, empty = shaper.data(in_groups, sorted(in_groups.groups)), shaper.of_no_files()
        cached &= tally.cached
    else:
        total, by = reports.regroup(project, query, request.subject, result.json, group_of)
        data, empty = reports.to_json(total, by), jsonio.dumps(reports.empty_like(total))
    return Result(result.metadata._replace(checksum=checksum(data)), data, cached), empty
