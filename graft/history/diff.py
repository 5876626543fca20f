"""Compare a query's results at two points."""

from typing import NamedTuple

from graft.cache.entry import Result
from graft.config import Query
from graft.errors import GraftError, QueryFailed
from graft.history import details, differences, rows, selection
from graft.history.details import Details
from graft.history.differences import Difference
from graft.query.comparison import Comparison
from graft.query.evaluation import Evaluation
from graft.query.project import Project
from graft.query.subject import Subject, find_subject
from graft.system import jqlang, jsonio, values


class Diff(NamedTuple):
    values: list[Difference]  # for results of a kind, those of the summary
    details: Details | None


def diff(
    project: Project, name: str, old: str, new: str | None, jq: str | None, align: bool
) -> Diff:
    """Compare two revisions, the ends of a range, or one revision and the working tree.

    With `align`, plain arrays are compared by content instead of by position.
    """
    query = project.config.query(name)
    if jq is not None:
        jqlang.check(jq)
    end: str | None
    start, end = selection.endpoints(project.repository, old)
    if start and new is not None:
        raise GraftError(f"'{old}' is a range, so there is no place for '{new}'")
    if not start:
        start, end = end, None if new is None else project.repository.resolve(new)
    subjects, results = zip(*(_measure(project, query, each) for each in (start, end)), strict=True)
    before, after = (jsonio.loads(values.jq_value(jq, result.json)) for result in results)
    if jq is not None and before is None and after is None:
        raise rows.selects_nothing(jq, name)
    if inside := details.compare(before, after, Comparison(project, query, *subjects)):
        return Diff(details.summary_differences(inside.kind, before, after), inside)
    return Diff((differences.by_content if align else differences.by_position)(before, after), None)


def _measure(project: Project, query: Query, commit: str | None) -> tuple[Subject, Result]:
    try:
        subject = find_subject(project, commit, isolated=True)
        return subject, Evaluation(project, subject).answer(query)
    except QueryFailed as error:
        where = f"at {commit[:7]}" if commit else "in the working tree"
        raise QueryFailed(f"{where}, {error.cause}", error.remedy, error.details) from None
