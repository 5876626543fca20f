"""Compare a query's results at two points."""

from typing import Any, NamedTuple

from graft.cache.entry import Result
from graft.config import Query
from graft.errors import GraftError, QueryFailed
from graft.git.worktree.temporary import Worktrees
from graft.history import rows, selection
from graft.query.evaluation import Evaluation, Options
from graft.query.project import Site
from graft.system import jqlang, jsonio, values


class Difference(NamedTuple):
    path: str
    change: str  # added, removed or changed
    old: Any
    new: Any
    delta: values.Number | None


def diff(site: Site, name: str, old: str, new: str | None, jq: str | None) -> list[Difference]:
    """`old` may be a range. With no second revision, the working tree is compared."""
    query = site.config.query(name)
    if jq is not None:
        jqlang.check(jq)
    start, end = selection.endpoints(site.repository, old)
    if start and new is not None:
        raise GraftError(f"'{old}' is a range, so there is no place for '{new}'")
    sides = (start, end) if start else (end, None if new is None else site.repository.resolve(new))
    with Worktrees(site.repository) as worktrees:
        results = [_measure(site, query, commit, worktrees) for commit in sides]
    before, after = (jsonio.loads(values.jq_value(jq, result.json)) for result in results)
    if jq is not None and before is None and after is None:
        raise rows.selects_nothing(jq, name)
    return differences(values.flatten(before), values.flatten(after))


def _measure(site: Site, query: Query, commit: str | None, worktrees: Worktrees) -> Result:
    try:
        return Evaluation(site, commit, Options(comparable=True), worktrees).answer(query)
    except QueryFailed as error:
        where = f"at {commit[:7]}" if commit else "in the working tree"
        raise QueryFailed(f"{where}, {error.cause}", error.remedy, error.details) from None


def differences(old: dict[str, Any], new: dict[str, Any]) -> list[Difference]:
    """Between two flattened results."""
    found = []
    for path in old | new:
        if path in old and path in new:
            if not values.same(old[path], new[path]):
                delta = values.delta(old[path], new[path])
                found.append(Difference(path, "changed", old[path], new[path], delta))
        else:
            change = "removed" if path in old else "added"
            found.append(Difference(path, change, old.get(path), new.get(path), None))
    return found
