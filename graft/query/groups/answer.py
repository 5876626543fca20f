"""Answer a query about one subject as `{"total": ..., "by": {GROUP: ...}}`. That is not stored."""

from graft.cache.entry import Result, checksum
from graft.config import Query
from graft.query.evaluation import Evaluation, Options
from graft.query.groups import reports
from graft.query.groups.naming import GroupOf, grouper
from graft.query.project import Project
from graft.query.subject import find_staged, find_subject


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
        data = Shaper(project, query).data(in_groups, sorted(in_groups.groups))
        cached &= tally.cached
    else:
        total, by = reports.regroup(project, query, request.subject, result.json, group_of)
        data = reports.to_json(total, by)
    return Result(result.metadata._replace(checksum=checksum(data)), data, cached)
