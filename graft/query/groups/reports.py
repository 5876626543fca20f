"""Split the findings or the coverage of a whole checkout into groups."""

from collections import defaultdict
from typing import Any, NamedTuple

from graft.config import Query
from graft.errors import GraftError
from graft.parsers import kinds
from graft.parsers.kinds import Kind
from graft.query import report_paths
from graft.query.groups.naming import GroupOf
from graft.query.project import Project
from graft.query.subject import Subject
from graft.system import jsonio

NO_PATH = "(no path)"
_WHAT_HAS_GROUPS = "Only per-file queries, findings and coverage have groups."

Data = dict[str, Any]


class Ungroupable(GraftError):
    """A result does not say which files it comes from."""


class Split(NamedTuple):
    total: Data
    by: dict[str, Data]
    empty: Data  # what a group with no files has


def require_groupable(query: Query) -> None:
    """Raise if it is plain from a query's definition that its results have no groups."""
    if not (query.per_file or query.jq) and query.parse in ("junit", "jsonl", "lines"):
        cause = f"cannot group '{query.name}', which has `parse: {query.parse}`"
        raise Ungroupable(cause, _WHAT_HAS_GROUPS)


def split(project: Project, query: Query, subject: Subject, data: Any, group_of: GroupOf) -> Split:
    """Return a result of the same kind for each group that has findings or measured files."""
    kind = kinds.kind_of(data)
    if kind not in (Kind.FINDINGS, Kind.COVERAGE):
        raise _wrong_kind(query, kind)
    if kind is Kind.FINDINGS:
        make, items = _findings, [(each.get("path"), each) for each in data["findings"]]
    else:
        make, items = _coverage, list(data["files"].items())
    _require_complete(query, data, make(items))
    from_root = report_paths.from_root(project, query, subject, (path for path, _ in items if path))
    members = defaultdict(list)
    for path, item in items:
        members[group_of(from_root.get(path, path)) if path else NO_PATH].append((path, item))
    return Split(data, {name: make(members[name]) for name in sorted(members)}, make([]))


def to_json(total: object, by: object) -> bytes:
    return jsonio.dumps({"total": total, "by": by})


def _findings(items: list[tuple[str, Data]]) -> Data:
    return {"count": len(items), "findings": [finding for _, finding in items]}


def _coverage(items: list[tuple[str, Data]]) -> Data:
    covered, total = (sum(file[key] for _, file in items) for key in ("covered", "total"))
    percent = 100 * covered / total if total else None
    return {"percent": percent, "covered": covered, "total": total, "files": dict(items)}


def _require_complete(query: Query, data: Data, recounted: Data) -> None:
    for key in ("count", "covered", "total"):
        if key in recounted and data[key] != recounted[key]:
            raise Ungroupable(
                f"cannot group '{query.name}': its .{key} is {data[key]:,}, "
                f"but what it lists adds up to {recounted[key]:,}",
                f"Have the query list everything, or set .{key} again after it filters the list.",
            )


def _wrong_kind(query: Query, kind: Kind | None) -> Ungroupable:
    what = "tests" if kind else "neither findings nor coverage"
    if query.jq:
        return Ungroupable(
            f"cannot group '{query.name}': its jq ({query.lines['jq']}) gives {what}",
            f"{_WHAT_HAS_GROUPS} Pick numbers with --jq, or with a check's `value`, instead.",
        )
    return Ungroupable(f"cannot group '{query.name}': its result is {what}", _WHAT_HAS_GROUPS)
