"""Turn the paths in findings or coverage that a command or jq made into paths from the root.

`parse` does that for a report before it is stored. Other data is stored as it was printed.
"""

from collections.abc import Collection, Iterator
from typing import Any

from graft.config import Query
from graft.config.model import PLAIN_FORMATS
from graft.parsers import kinds
from graft.parsers.kinds import Kind
from graft.query import report_paths
from graft.query.project import Project
from graft.query.subject import Subject


def resolve(
    project: Project, query: Query, subject: Subject, data: Any, done: Collection[str] = ()
) -> set[str]:
    """Rewrite in place the paths anywhere in a query's data, and return all that it then has.

    Those in `done` stay: to resolve `a.py` twice could make it the `a.py` of a subdirectory.
    """
    results = list(_with_paths(data))
    paths = {path for result in results for path in _paths_in(result)}
    sources = (each for each in project.with_parts(query) if each.run or each.recorded)
    if any(each.parse in PLAIN_FORMATS for each in sources):
        pending = [path for path in paths if path not in done]
    else:  # jq loses the bytes of a name that is not UTF-8
        pending = [path for path in paths if "\ufffd" in path]
    if not pending:
        return paths
    found = report_paths.for_subject(project, query, subject).resolve_all(pending)
    for result in results:
        if kinds.kind_of(result) is Kind.COVERAGE:
            result["files"] = {found.get(path, path): it for path, it in result["files"].items()}
            continue
        for finding in result["findings"]:
            if finding.get("path") in found:
                finding["path"] = found[finding["path"]]
    return {found.get(path, path) for path in paths}


def resolve_whole(project: Project, query: Query, subject: Subject, data: Any) -> set[str]:
    """Do as `resolve` for data that nothing was picked from, so each part is known by its name."""
    if query.reads_tree or query.jq:
        return resolve(project, query, subject, data)
    parts = (project.config.queries[name] for name in query.compose)
    return {
        path for part in parts for path in resolve_whole(project, part, subject, data[part.name])
    }


def _with_paths(data: Any) -> Iterator[dict[str, Any]]:
    pending = [data]
    while pending:
        if isinstance(item := pending.pop(), list):
            pending += item
        elif isinstance(item, dict):
            if kinds.kind_of(item) in (Kind.FINDINGS, Kind.COVERAGE):
                yield item
            else:
                pending += item.values()


def _paths_in(result: dict[str, Any]) -> list[str]:
    if kinds.kind_of(result) is Kind.COVERAGE:
        return list(result["files"])
    return [each["path"] for each in result["findings"] if each.get("path")]
