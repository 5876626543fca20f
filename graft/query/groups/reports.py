"""Split the findings or the coverage of a whole checkout into groups."""

from collections import defaultdict
from typing import Any

from graft.config import Query
from graft.errors import GraftError
from graft.parsers import kinds
from graft.parsers.kinds import Kind
from graft.query import result_paths
from graft.query.groups.naming import GroupOf
from graft.query.project import Project
from graft.query.subject import Subject
from graft.system import jsonio

_WHAT_HAS_GROUPS = "Only per-file queries, findings and coverage have groups."

Data = dict[str, Any]


class Ungroupable(GraftError):
    """A result does not say which files it comes from."""


def require_groupable(query: Query) -> None:
    """Raise if it is plain from a query's definition that its results have no groups."""
    if not (query.per_file or query.jq) and query.parse in ("junit", "jsonl", "lines"):
        cause = f"cannot group '{query.name}', which has `parse: {query.parse}`"
        raise Ungroupable(cause, _WHAT_HAS_GROUPS)


def group(group_of: GroupOf, path: str | None) -> str:
    return group_of(path) if path else "(no path)"


def empty_like(data: Data) -> Data:
    """Return the findings or the coverage of no files."""
    return _findings([]) if kinds.kind_of(data) is Kind.FINDINGS else _coverage([])


def regroup(
    project: Project, query: Query, subject: Subject, document: bytes, group_of: GroupOf
) -> tuple[Data, dict[str, Data]]:
    """Return a stored result and its groups, which add up to it. Paths are from the root."""
    data = jsonio.loads(document)
    result_paths.resolve(project, query, subject, data)
    groups = split(query, data, group_of)
    for key in ("count",) if kinds.kind_of(data) is Kind.FINDINGS else ("covered", "total"):
        if data[key] != (listed := sum(each[key] for each in groups.values())):
            raise Ungroupable(
                f"cannot group '{query.name}': its .{key} is {data[key]:,}, "
                f"but what it lists adds up to {listed:,}",
                f"Have the query list everything, or set .{key} again after it filters the list.",
            )
    return data, groups


def split(query: Query, data: Any, group_of: GroupOf) -> dict[str, Data]:
    """Return a result of the same kind for each group that has findings or measured files."""
    kind = kinds.kind_of(data)
    if kind is Kind.FINDINGS:
        make, items = _findings, [(each.get("path"), each) for each in data["findings"]]
    elif kind is Kind.COVERAGE:
        make, items = _coverage, list(data["files"].items())
    else:
        raise _wrong_kind(query, kind)
    members = defaultdict(list)
    for path, item in items:
        members[group(group_of, path)].append((path, item))
    return {name: make(members[name]) for name in sorted(members)}


def to_json(total: object, by: object) -> bytes:
    return jsonio.dumps({"total": total, "by": by})


def _findings(items: list[tuple[str, Data]]) -> Data:
    return {"count": len(items), "findings": [finding for _, finding in items]}


def _coverage(items: list[tuple[str, Data]]) -> Data:
    covered, total = (sum(file[key] for _, file in items) for key in ("covered", "total"))
    percent = 100 * covered / total if total else None
    return {"percent": percent, "covered": covered, "total": total, "files": dict(items)}


def _wrong_kind(query: Query, kind: Kind | None) -> Ungroupable:
    what = "tests" if kind else "neither findings nor coverage"
    if query.jq:
        return Ungroupable(
            f"cannot group '{query.name}': its jq ({query.lines['jq']}) gives {what}",
            f"{_WHAT_HAS_GROUPS} Pick numbers with --jq, or with a check's `value`, instead.",
        )
    return Ungroupable(f"cannot group '{query.name}': its result is {what}", _WHAT_HAS_GROUPS)
