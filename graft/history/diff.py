"""Compare a query's results at two points."""

from typing import Any, NamedTuple

from graft.cache.entry import Result
from graft.config import Query
from graft.errors import GraftError, QueryFailed
from graft.history import rows, selection
from graft.query.evaluation import Evaluation
from graft.query.project import Project
from graft.query.subject import find_subject
from graft.system import jqlang, jsonio, values


class Difference(NamedTuple):
    path: str
    change: str  # added, removed or changed
    old: Any
    new: Any
    delta: values.Number | None


def diff(
    project: Project, name: str, old: str, new: str | None, jq: str | None
) -> list[Difference]:
    """Compare two revisions, the ends of a range, or one revision and the working tree."""
    query = project.config.query(name)
    if jq is not None:
        jqlang.check(jq)
    end: str | None
    start, end = selection.endpoints(project.repository, old)
    if start and new is not None:
        raise GraftError(f"'{old}' is a range, so there is no place for '{new}'")
    if not start:
        start, end = end, None if new is None else project.repository.resolve(new)
    results = [_measure(project, query, commit) for commit in (start, end)]
    before, after = (jsonio.loads(values.jq_value(jq, result.json)) for result in results)
    if jq is not None and before is None and after is None:
        raise rows.selects_nothing(jq, name)
    return differences(values.flatten(before), values.flatten(after))


def _measure(project: Project, query: Query, commit: str | None) -> Result:
    try:
        return Evaluation(project, find_subject(project, commit, isolated=True)).answer(query)
    except QueryFailed as error:
        where = f"at {commit[:7]}" if commit else "in the working tree"
        raise QueryFailed(f"{where}, {error.cause}", error.remedy, error.details) from None


def differences(old: dict[str, Any], new: dict[str, Any]) -> list[Difference]:
    """Compare two results that `values.flatten` has turned into values by path."""
    found = []
    for path in old | new:
        before, after = old.get(path), new.get(path)
        if path not in old or path not in new:
            change = "removed" if path in old else "added"
            found.append(Difference(path, change, before, after, None))
        elif not values.same(before, after):
            found.append(Difference(path, "changed", before, after, values.delta(before, after)))
    return found
